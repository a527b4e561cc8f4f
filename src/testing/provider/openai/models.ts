import { refuse } from "../refusal.ts";

const takeNone = ["5.5", "5.6-sol", "5.6-terra", "5.6-luna", "6-sol", "6-luna", "6.1-terra"];
const known = [...takeNone, "6-astra", "6.1-sol", "6.2-sol", "6.2-astra", "6.3-astra"];
const newest = "6.3-astra";

const nameOf = (id: string) => /^gpt-(.+?)(?:-\d{4}-\d\d-\d\d)?$/.exec(id)?.[1] ?? "";

export const isGpt = (id: string): boolean => known.includes(nameOf(id));

/** What sets a GPT model apart from the others. */
export function gpt(id: string) {
  const name = isGpt(id) ? nameOf(id) : newest;
  const version = Number.parseFloat(name);
  const efforts = ["low", "medium", "high", "xhigh"];
  if (takeNone.includes(name)) efforts.unshift("none");
  if (version >= 5.6) efforts.push("max");
  return { version, efforts, readPrice: version >= 6.1 ? 0.05 : 0.1 };
}

export type Gpt = ReturnType<typeof gpt>;

export const gptLimits = { contextTokens: 1_000_000, maxOutputTokens: 128_000 };

type Sampling = Partial<Record<"temperature" | "top_p", number | null | undefined>>;

export function checkReasoning(model: Gpt, effort: string | null | undefined, sampling: Sampling): void {
  if (effort && !model.efforts.includes(effort)) {
    const message = `Unsupported value: '${effort}' is not supported with this model. Use one of: ${model.efforts}.`;
    refuse(message, { param: "reasoning.effort", code: "unsupported_value" });
  }
  for (const param of ["temperature", "top_p"] as const) {
    if (typeof sampling[param] === "number" && (effort !== "none" || model.version >= 6)) {
      refuse(`Unsupported parameter: '${param}' is not supported with this model.`, { param });
    }
  }
}
