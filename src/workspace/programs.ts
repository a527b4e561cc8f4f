import { accessSync, constants, statSync } from "node:fs";
import { delimiter, isAbsolute, join } from "node:path";
import { existing, within } from "./paths.ts";

const systemPath = ["/usr/bin", "/bin", "/usr/local/bin"];

/** The absolute entries of a PATH. The others lead into whatever folder a command runs in. */
export const pathFolders = (path = ""): string[] => path.split(delimiter).filter(isAbsolute);

/** The PATH for Vera's own scripts, which run outside the sandbox. The system's come first: no agent can write there. */
export const trustedPath = (): string => [...systemPath, ...pathFolders(process.env.PATH)].join(delimiter);

/** Looks on `path`, except in the `writable` places, where a command could have planted the program. */
export function findProgram(name: string, path = trustedPath(), writable: readonly string[] = []): string | undefined {
  return pathFolders(path)
    .filter((folder) => !writable.some((place) => within(place, folder) || within(place, existing(folder) ?? folder)))
    .map((folder) => join(folder, name))
    .find((file) => {
      try {
        accessSync(file, constants.X_OK);
        return statSync(file).isFile();
      } catch {
        return false;
      }
    });
}

/** One word of a shell script, whatever the text holds. */
export const quote = (text: string): string => `'${text.replaceAll("'", "'\\''")}'`;
