import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scratch } from "../support/scratch.ts";

const source = new URL("../../src/harness/lessons/lessons.ts", import.meta.url).href;

/** Four runs that each find a shared lesson and one of their own. It prints a dot for each that is recorded. */
const program = `
  const { openLessons } = await import(${JSON.stringify(source)});
  const [root, name] = process.argv.slice(1);
  const lessons = openLessons({ folder: root + "/challenger/lessons", boundary: root, warn: console.error });
  for (let run = 0; run < 4; run++) {
    const findings = ["The parser crashes", "Rule " + name + run + " is broken"].map((text) => ({ text, evidence: "" }));
    await lessons.record({ runId: name + run, step: "build", about: "Build it", findings });
    process.stdout.write(".");
  }`;

const start = (root, name) =>
  spawn(process.execPath, ["--input-type=module", "-e", program, root, name], {
    env: {},
    stdio: ["ignore", "pipe", "inherit"],
  });

test("processes that record at once, are killed and start over, lose and double nothing", async () => {
  const root = scratch();
  await Promise.all(
    ["1", "2", "3", "4"].map(async (name) => {
      const killed = start(root, name);
      killed.stdout.once("data", () => killed.kill("SIGKILL"));
      await once(killed, "close");
      expect(await once(start(root, name), "close")).toEqual([0, null]);
    }),
  );
  const counts = readFileSync(join(root, "challenger/lessons/build.md"), "utf8").match(/(?<=Found in )\d+/g);
  expect(counts).toEqual(["16", ...Array(16).fill("1")]);
});
