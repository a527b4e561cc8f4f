import { join } from "node:path";
import { loadConfig } from "../../src/catalog/config.ts";
import { pendingTrust, trustConfig } from "../../src/catalog/trust.ts";
import { scratch, writeFiles } from "../support/scratch.ts";

const saved = (content) =>
  typeof content === "string" || Buffer.isBuffer(content) ? content : JSON.stringify(content);

/** A user's home folder with a project inside it. Each config is an object, or the exact content of its file. */
export function setUp({ home, project } = {}) {
  const root = scratch({ "project/src/main.js": "" });
  const dir = join(root, "project");
  const env = { HOME: root };
  const save = (content) => writeFiles(dir, { ".vera/config.json": saved(content) });
  if (home !== undefined) writeFiles(root, { ".vera/config.json": saved(home) });
  if (project !== undefined) save(project);
  return {
    root,
    dir,
    env,
    save,
    file: join(dir, ".vera/config.json"),
    homeFile: join(root, ".vera/config.json"),
    load: (options) => loadConfig({ dir, env, ...options }),
    trust: async () => trustConfig(await pendingTrust(dir, env), env),
  };
}
