import { expect, onTestFinished, test } from "vitest";
import { byTurn, startProvider } from "../../src/testing/index.ts";
import { plan, step, verdict, world, write } from "../support/goal.ts";

const long = Array.from({ length: 2000 }, (_, n) => `line ${n}\n`).join("");

test.each([
  ["diff", "anthropic", "claude-sonnet-5-6", [write(`right\n${long}`), "Fixed it."]],
  ["answer", "openai-responses", "gpt-6-luna", [write("right\n"), long]],
])("the last review of one step reads a long %s from the cache (%s)", async (kind, api, model, work) => {
  const planner = () => plan(step("fix", { deliverable: kind === "diff" ? "change" : "answer" }));
  const provider = await startProvider({ script: { planner, worker: byTurn(work), [model]: () => verdict() } });
  onTestFinished(() => provider.close());
  const config = {
    providers: { mock: provider.config(api) },
    roles: { planner: "mock/planner", worker: "mock/worker", challenger: `mock/${model}` },
  };
  const w = world({}, { adapter: undefined, config });
  expect((await w.run()).status).toBe("completed");

  const { lastText, usage } = provider.requests.at(-1);
  expect(lastText).toMatch(new RegExp(`<${kind}>.*line 1999.*</${kind}>.*<criteria>\n- goal:`, "s"));
  expect(usage.cacheReadTokens / usage.inputTokens).toBeGreaterThan(0.9);
  // A person who reads the transcript is shown the prompt whole.
  expect(w.events.findLast(({ type }) => type === "prompt").text).toMatch(/line 1999.*- goal:/s);
});
