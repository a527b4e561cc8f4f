import { describeMisfit, parseWith, type Schema } from "../base/schema.ts";

export interface Output<T> {
  schema: Schema<T>;
  /** How many times a reply that does not fit is sent back with its errors. */
  retries?: number | undefined;
  /** Turns the reply into a value for the schema; strict JSON by default. It must give the same result every time. */
  read?: ((text: string) => unknown) | undefined;
}

const fenced = /^```(?:json)?[ \t]*\r?\n([\s\S]*?)\n```[ \t]*\r?$/gm;

/** Where no provider enforces the schema, models often put their JSON in a code fence. */
function readJson(text: string): unknown {
  const [block, another] = text.matchAll(fenced);
  return JSON.parse((block && !another ? (block[1] as string) : text).trim());
}

export async function parseOutput<T>(
  { schema, read = readJson }: Output<T>,
  text: string,
): Promise<{ value: T } | { problem: string }> {
  try {
    return { value: await parseWith(schema, read(text)) };
  } catch (error) {
    return { problem: describeMisfit(error) };
  }
}
