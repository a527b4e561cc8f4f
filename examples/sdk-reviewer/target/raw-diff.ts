import { items } from "./git.ts";

export interface Version {
  /** Raw, as git gave it. */
  path: string;
  mode: string;
  id: string;
}

/** One changed file. The side on which it does not exist has the mode 000000. */
export interface RawEntry {
  /** Git's letter, such as A, M, D or R. */
  status: string;
  before: Version;
  after: Version;
}

export const modes = { absent: "000000", file: "100644", submodule: "160000" };

/** A line for `git update-index --index-info`. */
export const indexEntry = ({ mode, id, path }: Version): string => `${mode} ${id}\t${path}`;

/** Reads the `--raw -z` output of git's diff commands. */
export function parseRaw(output: string): RawEntry[] {
  const fields = items(output).values();
  const next = () => fields.next().value ?? "";
  return Array.from(fields, (head) => {
    const [oldMode = "", mode = "", oldId = "", id = "", letters = ""] = head.slice(1).split(" ");
    const status = letters.charAt(0);
    const path = next();
    return {
      status,
      before: { path, mode: oldMode, id: oldId },
      after: { path: status === "R" ? next() : path, mode, id },
    };
  });
}
