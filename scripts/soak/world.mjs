// One run's surroundings: a scratch project and home, a provider with a bill of its own, and the trace.
import { EventEmitter } from "node:events";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, watch, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Runs } from "../../dist/index.js";
import { inScratch } from "../workflows/scratch.mjs";
import { prices } from "./audit.mjs";
import { dice } from "./dice.mjs";
import { startGateway } from "./gateway.mjs";
import { scriptedModel } from "./model.mjs";
import { filesOf } from "./programs.mjs";

export const kinds = ["goal", "yaml", "typescript"];
export const apis = ["anthropic", "openai-responses", "openai-chat"];
const roles = ["worker", "planner", "challenger"];

/** Every nine runs in a row pair each kind with each protocol, and 45 pair those with each sort of run. */
export function castOf(seed, index) {
  const { pick, chance } = dice(seed, index, "cast");
  const kind = kinds[index % 3];
  const sort = ["plain", "tight", "flawed", "plain", "tight"][index % 5];
  return {
    seed,
    index,
    kind,
    api: apis[Math.floor(index / 3) % 3],
    flaw: sort === "flawed" ? pick(kind === "goal" ? ["lies", "refused"] : ["lies"]) : undefined,
    tight: sort === "tight" ? pick(["tokens", "usd"]) : undefined,
    sandbox: chance(0.2),
    failing: 0.2,
  };
}

function configOf({ tight, sandbox }, gateway, traces) {
  const forEachRole = (value) => Object.fromEntries(roles.map((role) => [`mock/${role}`, value]));
  return {
    providers: { mock: gateway.settings },
    model: "mock/worker",
    roles: { planner: "mock/planner", challenger: "mock/challenger" },
    sandbox: sandbox ? { write: [traces] } : "off",
    // A small reservation lets the bill come close to a tight budget.
    ...(tight && { prices: forEachRole(prices), limits: forEachRole({ maxOutputTokens: 1024 }) }),
  };
}

/** `activity` tells of each sign that the run is at work: a model call's start or end, or a line in the trace. */
export async function inWorld(cast, work) {
  const traces = realpathSync(mkdtempSync(join(tmpdir(), "vera-trace-")));
  const trace = join(traces, "trace");
  writeFileSync(trace, "");
  const activity = new EventEmitter();
  const stir = () => activity.emit("sign");
  const watcher = watch(trace, stir);
  const model = scriptedModel({ flaw: cast.flaw, wordy: cast.tight !== undefined });
  const reply = (request, spoilt) => cast.intercept?.(request) ?? model.reply(request, spoilt);
  const gateway = await startGateway({ ...cast, dice: dice(cast.seed, cast.index, "faults"), reply, onTraffic: stir });
  const graveFaults = () => gateway.log.dealt.filter(({ isGrave }) => isGrave).length;
  try {
    const setting = { files: filesOf(trace), config: configOf(cast, gateway, traces), under: cast.under };
    return await inScratch(setting, ({ root, cwd, env: bare }) => {
      const env = { ...bare, TMPDIR: join(root, "tmp") };
      mkdirSync(env.TMPDIR);
      return work({
        ...cast,
        root,
        cwd,
        env,
        trace,
        activity,
        model,
        gateway,
        graveFaults,
        runs: new Runs({ cwd, env }),
      });
    });
  } finally {
    watcher.close();
    await gateway.close();
    rmSync(traces, { recursive: true });
  }
}
