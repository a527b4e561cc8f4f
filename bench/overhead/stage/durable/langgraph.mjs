import { Annotation, Command, DeltaChannel, END, interrupt, START, StateGraph } from "@langchain/langgraph";
import { SqliteSaver } from "@langchain/langgraph-checkpoint-sqlite";

export function prepare({ steps, work }) {
  const State = Annotation.Root({
    results: new DeltaChannel((results, writes) => results.concat(...writes)),
    length: Annotation(),
  });
  const graph = new StateGraph(State)
    .addNode("step", ({ results }) => ({ results: [work(results.length)] }))
    .addNode("wait", ({ results }) => interrupt("Go on?") && { length: results.join("").length })
    .addEdge(START, "step")
    .addConditionalEdges("step", ({ results }) => (results.length < steps ? "step" : "wait"))
    .addEdge("wait", END)
    .compile({ checkpointer: SqliteSaver.fromConnString("checkpoints.db") });
  const settings = (thread_id) => ({ configurable: { thread_id }, recursionLimit: steps + 10 });
  return {
    start: () => graph.invoke({ results: [] }, settings("bench")).then(() => "bench"),
    resume: async (id) => (await graph.invoke(new Command({ resume: true }), settings(id))).length,
  };
}
