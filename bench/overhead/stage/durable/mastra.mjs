import { Mastra } from "@mastra/core/mastra";
import { createStep, createWorkflow } from "@mastra/core/workflows";
import { LibSQLStore } from "@mastra/libsql";
import { z } from "zod";

export function prepare({ steps, work }) {
  const schemas = { inputSchema: z.any(), outputSchema: z.any() };
  const step = createStep({ id: "step", ...schemas, execute: async ({ inputData }) => work(inputData) });
  const wait = createStep({
    id: "wait",
    ...schemas,
    execute: async ({ inputData, resumeData, suspend }) => (resumeData ? inputData.join("").length : suspend({})),
  });
  const bench = createWorkflow({ id: "bench", ...schemas })
    .foreach(step)
    .then(wait)
    .commit();
  const storage = new LibSQLStore({ id: "bench", url: "file:mastra.db" });
  const workflow = new Mastra({ workflows: { bench }, storage, logger: false }).getWorkflow("bench");
  return {
    async start() {
      const run = await workflow.createRun();
      await run.start({ inputData: Array.from({ length: steps }, (_, step) => step) });
      return run.runId;
    },
    resume: async (runId) =>
      (await (await workflow.createRun({ runId })).resume({ step: "wait", resumeData: { approved: true } })).result,
  };
}
