import { execFileSync } from "node:child_process";
import { lstatSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { byTurn } from "../../src/testing/index.ts";
import { bash, write } from "./goal.ts";

export const sh = (cwd, script) => execFileSync("bash", ["-ec", script], { cwd, encoding: "utf8" });

/** Everything in a folder but git's and Vera's own: names as bytes, permissions, content, links and empty folders. */
export function picture(root, inner = "") {
  const at = (path) => Buffer.concat([Buffer.from(`${root}/`), Buffer.from(path, "latin1")]);
  const names = readdirSync(at(inner), "latin1").filter((name) => !/^\.(git|chimera)$/.test(name));
  return Object.assign(
    {},
    ...names.map((name) => {
      const path = inner + name;
      const stat = lstatSync(at(path));
      const mode = (stat.mode & 0o7777).toString(8);
      if (stat.isSymbolicLink()) return { [path]: `-> ${readlinkSync(at(path), "latin1")}` };
      if (stat.isDirectory()) return { [`${path}/`]: mode, ...picture(root, `${path}/`) };
      return { [path]: `${mode} ${readFileSync(at(path), "latin1")}` };
    }),
  );
}

/** A worker that runs `script`, and then meets the tiny goal. */
export const doing = (script) => ({ worker: byTurn([bash(script), write("right\n"), "Done."]) });

/** A store whose process dies at the first record that `isFatal`, which is lost with all that would have followed. */
export function dying(store, isFatal, error) {
  let dead = false;
  const mortal = (writer) => ({
    append(record, json) {
      dead ||= isFatal(record);
      if (dead) throw error;
      writer.append(record, json);
    },
    flush: () => writer.flush(),
    watch: (listener) => writer.watch(listener),
    close: () => writer.close(),
  });
  const create = async (start) => mortal(await store.create(start));
  return new Proxy(store, { get: (_, name) => (name === "create" ? create : store[name]?.bind?.(store)) });
}
