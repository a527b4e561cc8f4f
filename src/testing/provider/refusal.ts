import * as z from "zod";

/** An error as a service reports it. Each protocol uses the fields that its error body has. */
export interface Problem {
  status: number;
  message: string;
  type?: string;
  code?: string;
  param?: string;
}

export class Refusal extends Error {
  readonly problem: Problem;

  constructor(problem: Problem) {
    super(problem.message);
    this.problem = problem;
  }
}

export function refuse(message: string, details: Partial<Problem> = {}): never {
  throw new Refusal({ status: 400, message, ...details });
}

export function parseBody<Shape extends z.ZodType>(shape: Shape, body: unknown): z.output<Shape> {
  const result = shape.safeParse(body);
  if (result.success) return result.data;
  const [issue] = result.error.issues;
  const param = issue?.path.join(".") || "body";
  return refuse(`${param}: ${issue?.message}`, { param });
}

/** Parameters that a service knows and that change nothing here. */
export const ignored = (names: string) =>
  Object.fromEntries(names.split(/\s+/).map((name) => [name, z.unknown().optional()])) as Record<never, never>;

/** A list of parts, where a plain string stands for one part of the type `textType`. */
export const partsOf = <Part extends z.ZodType>(part: Part, textType = "text") =>
  z.preprocess((value) => (typeof value === "string" ? [{ type: textType, text: value }] : value), z.array(part));

export const jsonObject = z.record(z.string(), z.unknown());
