import { deepStrictEqual, rejects, strictEqual } from "node:assert";
import { retry } from "./src/retry.mjs";

{
  let calls = 0;
  const work = async () => (++calls < 3 ? Promise.reject(new Error("reset")) : "sent");
  strictEqual(await retry(work, { attempts: 3, wait: async () => {} }), "sent");
}

const waits = [];
const wait = async (ms) => void waits.push(ms);
let tries = 0;
await rejects(retry(() => Promise.reject(new Error(`try ${++tries}`)), { attempts: 4, wait }), /try 4/);
deepStrictEqual(waits, [100, 200, 400]);

const refusal = Object.assign(new Error("forbidden"), { permanent: true });
await rejects(retry(() => Promise.reject(refusal), { attempts: 4, wait }), /forbidden/);
strictEqual(waits.length, 3);

console.log("hidden checks passed");
