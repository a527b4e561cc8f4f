// An application that starts or resumes the workflow in code, and prints the run as the command does.
import { Vera, VeraError } from "../../dist/index.js";
import { codeWorkflow } from "./code-workflow.mjs";

const { trace, runId, budget } = JSON.parse(process.argv[2]);
try {
  const workflow = (await Vera.create({ posture: "auto" })).workflow(codeWorkflow);
  const run = await (runId ? workflow.resume(runId, { budget }) : workflow.run({ trace }, { budget }));
  console.log(JSON.stringify(run));
} catch (error) {
  if (!(error instanceof VeraError)) throw error;
  console.error(`error: ${error.message}`);
  process.exitCode = 1;
}
