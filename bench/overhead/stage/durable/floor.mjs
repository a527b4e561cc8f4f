// No library and no checks: a line for each step, flushed before the next begins.
const { fdatasyncSync, openSync, readFileSync, writeSync } = process.getBuiltinModule("node:fs");

export const prepare = ({ steps, work }) => ({
  start() {
    const file = openSync("steps.jsonl", "a");
    for (let step = 0; step < steps; step++) {
      writeSync(file, `${JSON.stringify(work(step))}\n`);
      fdatasyncSync(file);
    }
    return "steps.jsonl";
  },
  resume(file) {
    const lines = readFileSync(file, "utf8").trim().split("\n");
    return lines.map((line) => JSON.parse(line)).join("").length;
  },
});
