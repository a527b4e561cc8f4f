import { defineAgent, Vera } from "vera";
import * as z from "zod";

const reviewer = defineAgent({
  name: "reviewer",
  instructions: "Find defects that you can point to in the code.",
  tools: ["read", "grep"],
});
const Findings = z.object({ findings: z.array(z.object({ file: z.string(), summary: z.string() })) });

const vera = await Vera.create({ workspace: process.cwd() });
const result = await vera.agent(reviewer).run("Review src/dates.js", { output: Findings, outputRetries: 1 });

if (result.outcome !== "completed") throw new Error(result.error.message);
for (const { file, summary } of result.output.findings) console.log(`${file}: ${summary}`);
