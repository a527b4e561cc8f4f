/** The root of every error that Vera throws on purpose. `code` is stable; the message is for people. */
export class VeraError extends Error {
  readonly code: string;

  constructor(code: string, message: string, options?: ErrorOptions) {
    super(message, options);
    this.name = new.target.name;
    this.code = code;
  }
}

/** The caller, the command line, the config or a definition is wrong. The commands exit with 2. */
export class UsageError extends VeraError {}

/** A journal or snapshot could not be read or written. It ends the attempt and never reaches a model. */
export class StorageError extends VeraError {}

/** Also for what is thrown without being an `Error`, such as `{ status, message }`. */
export function messageOf(error: unknown): string {
  const { message } = Object(error) as { message?: unknown };
  return typeof message === "string" ? message : String(error);
}

/** The `code` of a system error, such as `ENOENT`. */
export const codeOf = (error: unknown): string | undefined => (error as NodeJS.ErrnoException | undefined)?.code;
