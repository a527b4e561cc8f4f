import { appendFile } from "node:fs/promises";
import { defineAgent, defineWorkflow, Vera } from "vera";
import * as z from "zod";

const writer = defineAgent({ name: "writer", instructions: "Write release notes.", tools: ["read", "grep"] });
const Notes = z.object({ text: z.string() });

const release = defineWorkflow({
  name: "release",
  async run(flow, { version }: { version: string }) {
    const [notes] = await Promise.all([
      flow.agent("notes", writer, `Write the notes for ${version}.`, { output: Notes }),
      flow.check("tests", "node --test", { repeatable: true }),
    ]);
    await flow.approval("ship", `Publish ${version}?`, { detail: notes.text });
    await flow.step("publish", ({ workspace }) => appendFile(`${workspace}/CHANGELOG.md`, `${notes.text}\n`));
    return version;
  },
});

const workflow = (await Vera.create()).workflow(release);
const [runId] = process.argv.slice(2);
const run = runId ? await workflow.resume(runId) : await workflow.run({ version: "1.2.0" });
console.log(run.runId, run.status);
