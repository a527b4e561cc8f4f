import { deepStrictEqual } from "node:assert";
import { linesOf } from "./src/lines.mjs";

{
  const lines = [];
  for await (const line of linesOf([Buffer.from("first\nsec"), Buffer.from("ond\n")])) lines.push(line);
  deepStrictEqual(lines, ["first", "second"]);
}

const bytes = Buffer.from("naïve 日本\r\n\nlast 🎉");
for (let size = 1; size <= bytes.length; size++) {
  const chunks = [];
  for (let at = 0; at < bytes.length; at += size) chunks.push(bytes.subarray(at, at + size));
  const lines = [];
  for await (const line of linesOf(chunks)) lines.push(line);
  deepStrictEqual(lines, ["naïve 日本", "", "last 🎉"]);
}

console.log("hidden checks passed");
