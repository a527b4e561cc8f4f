import { strictEqual } from "node:assert";
import { test } from "node:test";
import { retry } from "../src/retry.mjs";

test("a rejection is retried", async () => {
  let calls = 0;
  const work = async () => (++calls < 3 ? Promise.reject(new Error("reset")) : "sent");
  strictEqual(await retry(work, { attempts: 3, wait: async () => {} }), "sent");
});
