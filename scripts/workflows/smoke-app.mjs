// An application that uses Vera. The smoke test copies it next to the installed package, and reads what it prints.
import { createRequire } from "node:module";
import { ChimeraRuntime, Vera } from "vera";
import { ScriptedModel } from "vera/testing";

const call = (name, input) => ({ calls: [{ name, input }] });

const adapter = new ScriptedModel({
  write: ["hello"],
  caller: [
    call("chimera", { name: "greet", inputs: { who: "you" } }),
    call("chimera", { name: "slow", background: true }),
    call("chimera_status", {}),
    call("chimera_cancel", { runId: "all" }),
    "Done.",
  ],
});

const parts = {
  schema: () => createRequire(import.meta.url)("vera/schema/workflow.schema.json").title,
  sdk: () => new ChimeraRuntime({ adapter }).run("greet", { inputs: { who: "you" } }),
  async tools() {
    const vera = await Vera.create({ adapter, posture: "auto" });
    await vera.agent({ name: "caller", instructions: "Run the workflows." }).run("Go.");
    return adapter.requests.filter(({ agent, turn }) => agent === "caller" && turn > 0).map(({ lastText }) => lastText);
  },
};

console.log(JSON.stringify(await parts[process.argv[2]]()));
