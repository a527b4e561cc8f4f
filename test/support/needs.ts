import { accessSync, constants } from "node:fs";
import { delimiter, join } from "node:path";

/** The full path of a program on PATH, or undefined. */
export function which(program) {
  return process.env.PATH.split(delimiter)
    .map((folder) => join(folder, program))
    .find((path) => {
      try {
        accessSync(path, constants.X_OK);
        return true;
      } catch {
        return false;
      }
    });
}

/** For `describe.skipIf` in test/services: a missing need skips the tests, except in CI, where it is an error. */
export function lacks(what, found = which(what)) {
  if (!found && process.env.CI) throw new Error(`${what} is missing, and no test may skip in CI`);
  return !found;
}
