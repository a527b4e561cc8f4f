import { readFile } from "node:fs/promises";
import { defineAgent, Vera } from "vera";

const shared = await readFile("contract.txt", "utf8");
const readers = ["price", "liability"].map((topic) =>
  defineAgent({ name: topic, instructions: `You check what a contract says on ${topic}.`, tools: [] }),
);

const vera = await Vera.create();
const results = await Promise.all(readers.map((reader) => vera.agent(reader).run("List the risks.", { shared })));
for (const { text, usage } of results) console.log(text, `(${usage.cacheReadTokens} tokens from the cache)`);
