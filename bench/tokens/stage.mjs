// A scratch project whose model is the strict provider, on loopback.
import { startProvider } from "vera/testing";
import { inScratch } from "../../scripts/workflows/scratch.mjs";

export const targets = [
  { name: "Anthropic", api: "anthropic", model: "claude-sonnet-5-6" },
  { name: "OpenAI", api: "openai-responses", model: "gpt-6-luna" },
];

/** The provider's clock stands still, so no cache entry expires, however slow the machine is. */
export async function onStage({ api, model }, { script, files, config }, work) {
  const provider = await startProvider({ script, now: () => 0 });
  try {
    const settings = { providers: { mock: provider.config(api) }, model: `mock/${model}`, ...config };
    const result = await inScratch({ files, config: settings }, (place) => work(place, provider));
    provider.assertDone();
    return result;
  } finally {
    await provider.close();
  }
}

export const call = (name, input) => ({ reasoning: "This comes next.", calls: [{ name, input }] });

/** Code of at least this many characters, whose lines differ by `name`. */
export function source(name, characters) {
  let text = "";
  for (let n = 1; text.length < characters; n++)
    text += `export function ${name}${n}(order) {\n  return order.lines.reduce((sum, line) => sum + line.price * ${n}, 0);\n}\n\n`;
  return text;
}

/** The sum of what these requests were billed. One that got no reply was not billed. */
export function billOf(requests) {
  const billed = requests.flatMap(({ usage }) => usage ?? []);
  const sum = (key) => billed.reduce((total, usage) => total + usage[key], 0);
  return {
    calls: billed.length,
    input: sum("inputTokens"),
    reads: sum("cacheReadTokens"),
    cost: sum("inputCost"),
    output: sum("outputTokens"),
  };
}
