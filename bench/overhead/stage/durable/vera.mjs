import { defineWorkflow, Vera } from "vera";

export async function prepare({ steps, work }) {
  const workflow = defineWorkflow({
    name: "bench",
    async run(flow) {
      const results = [];
      for (let step = 0; step < steps; step++) results.push(await flow.step(`step ${step}`, () => work(step)));
      await flow.approval("end", "Go on?");
      return results.join("").length;
    },
  });
  const bound = (await Vera.create()).workflow(workflow);
  return {
    start: async () => (await bound.run()).runId,
    resume: async (runId) => (await bound.resume(runId, { onApproval: () => ({ approved: true }) })).output,
  };
}
