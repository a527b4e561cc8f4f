import { messageOf, UsageError } from "../base/errors.ts";
import type { Workspace } from "../workspace/types.ts";

/** The JSON of a value that is to be stored whole. Masking a key in it would change what the run does, so that is refused. */
export function keylessJson({ redact }: Pick<Workspace, "redact">, value: unknown, code: string, what: string): string {
  let json: string;
  try {
    json = JSON.stringify(value) ?? "null";
  } catch (cause) {
    throw new UsageError(code, `${what} must survive JSON: ${messageOf(cause)}`, { cause });
  }
  if (redact(json) === json) return json;
  throw new UsageError(code, `${what} holds a provider's API key, which would be stored with the run. Take it out.`);
}
