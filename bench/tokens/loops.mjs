// Loops of 50 model calls with 2 KB tool results, which change process halfway.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { fileURLToPath } from "node:url";
import { builtCommand, execute } from "../../scripts/workflows/scratch.mjs";
import { billOf, call, onStage, source } from "./stage.mjs";

const calls = 50;
const parts = Object.fromEntries(Array.from({ length: calls }, (_, n) => [`part${n}.js`, source(`part${n}_`, 1800)]));
const read = (turn) => call("read", { path: `part${turn}.js` });

/** One lost cache hardly shows in the total, so the new process's first call is also billed alone. */
function billed({ requests }, callsBefore) {
  const whole = billOf(requests);
  assert.equal(whole.calls, calls);
  return { whole, resumed: billOf(requests.slice(callsBefore, callsBefore + 1)) };
}

const workflow = `\
name: survey
steps:
  read: { type: agent, prompt: Read every part., next: end }
  end: { type: done }
`;

/** One agent step of a workflow. The process is killed during a call, and `vera resume` goes on. */
export function durableRun(target) {
  let child;
  function script({ turn }) {
    if (turn === calls / 2 && !child.killed) {
      child.kill("SIGKILL");
      return { fault: "hang" };
    }
    return turn < calls - 1 ? read(turn) : "I have read them.";
  }
  return onStage(target, { script, files: { ...parts, "survey.yaml": workflow } }, async (place, provider) => {
    const vera = (...args) => execute(process.execPath, [builtCommand, ...args, "--json"], place);
    child = spawn(process.execPath, [builtCommand, "workflow", "run", "survey.yaml"], { ...place, stdio: "ignore" });
    assert.deepEqual(await once(child, "exit"), [null, "SIGKILL"]);
    const callsBefore = provider.requests.length;
    const [{ runId }] = (await vera("runs")).json;
    const { json, stderr } = await vera("resume", runId);
    assert.equal(json?.status, "completed", stderr);
    return billed(provider, callsBefore);
  });
}

/** 25 prompts, each answered after one read. A second process continues the session. */
export function session(target) {
  const script = ({ turn }) => (turn % 2 === 0 ? read(turn) : "It adds up the lines of an order.");
  return onStage(target, { script, files: parts }, async (place, provider) => {
    async function ask(prompts) {
      const program = fileURLToPath(new URL("session-app.mjs", import.meta.url));
      const { code, stderr } = await execute(process.execPath, [program, String(prompts)], place);
      assert.equal(code, 0, stderr);
    }
    await ask(13);
    const callsBefore = provider.requests.length;
    await ask(12);
    return billed(provider, callsBefore);
  });
}
