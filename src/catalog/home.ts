import { homedir } from "node:os";
import { join, resolve } from "node:path";

/** What `~` stands for. */
export const userHome = (env: NodeJS.ProcessEnv): string => env.HOME || homedir();

/** The folder of the user's own config, trust records and keys. It may not exist yet. */
export const veraHome = (env: NodeJS.ProcessEnv): string => resolve(env.VERA_HOME || join(userHome(env), ".vera"));
