import { builtInTools, ModelPool, openWorkspace, runAgent } from "vera/core";
import { ScriptedModel } from "vera/testing";

const model = new ScriptedModel([
  { calls: [{ name: "read", input: { path: "package.json" } }] },
  ({ lastText }) => (lastText.includes("MIT") ? "It is MIT." : "I found no licence."),
]);

const workspace = openWorkspace({ root: "." });
const route = await new ModelPool({}, { adapter: model }).route();
const agent = { name: "reader", system: "Answer briefly.", tools: builtInTools(workspace), route };
const result = await runAgent(agent, "Which licence is this under?", { workspace });

console.log(result.text);
model.assertDone(); // throws if an entry was left over, or a call was one too many
