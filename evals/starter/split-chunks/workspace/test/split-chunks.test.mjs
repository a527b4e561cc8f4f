import { deepStrictEqual } from "node:assert";
import { test } from "node:test";
import { linesOf } from "../src/lines.mjs";

test("a line may span chunks", async () => {
  const lines = [];
  for await (const line of linesOf([Buffer.from("first\nsec"), Buffer.from("ond\n")])) lines.push(line);
  deepStrictEqual(lines, ["first", "second"]);
});
