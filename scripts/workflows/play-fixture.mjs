// Plays one fixture of the feature matrix against the built package. fixtures/support-matrix.mjs gives the format.
import { cpSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { ChimeraRuntime, Runs, UsageError, Vera } from "vera";
import { ScriptedModel } from "vera/testing";
import { differences } from "./expectation.mjs";
import { builtCommand, execute, inScratch, writeFiles } from "./scratch.mjs";

const patienceMs = 30_000;

const mapValues = (record, change) =>
  Object.fromEntries(Object.entries(record).map(([key, value]) => [key, change(value, key)]));

async function until(holds) {
  for (const end = Date.now() + patienceMs; !(await holds()) && Date.now() < end;) await sleep(25);
}

/** A project, a scripted model, and what has happened to them. */
class Stage {
  runIds = [];
  visits = [];
  warnings = [];

  constructor(place, replies) {
    this.place = place;
    const answer = (reply) => () => this.filled(reply);
    this.model = new ScriptedModel(
      mapValues(replies, (list) => (list.always ? answer(list.always) : list.map(answer))),
    );
  }

  get runs() {
    return new Runs(this.place);
  }

  /** `$run1` stands for the id of the fixture's first run, and so on. */
  filled(value) {
    return JSON.parse(JSON.stringify(value).replace(/\$run(\d)/g, (_, number) => this.runIds[number - 1]));
  }

  runtime({ posture, unattended }) {
    const onEvent = ({ type, visit, warnings = [] }) => {
      if (type === "visit" && visit.status !== "running") this.visits.push(`${visit.path} ${visit.status}`);
      this.warnings.push(...warnings);
    };
    return new ChimeraRuntime({ ...this.place, adapter: this.model, posture, unattended, onEvent });
  }

  async observe(action) {
    const verb = Object.keys(action).find((key) => key in verbs);
    if (!verb) throw new Error(`It has none of the verbs ${Object.keys(verbs).join(", ")}.`);
    this.visits = [];
    const result = await verbs[verb](this, action).catch((error) =>
      error instanceof UsageError ? { refused: error.message } : Promise.reject(error),
    );
    const { runId } = result.json ?? result;
    if (runId && !this.runIds.includes(runId)) this.runIds.push(runId);
    const read = (path) => (existsSync(path) ? readFileSync(path, "utf8") : null);
    const files = mapValues(action.expect.files ?? {}, (_, path) => read(join(this.place.cwd, this.filled(path))));
    const requests = this.model.requests.map((request) => ({
      ...request,
      tools: request.tools.map(({ name }) => name).join(" "),
    }));
    const asked = Object.groupBy(requests, ({ agent }) => agent);
    return { ...result, visits: this.visits, warnings: this.warnings.join("\n"), files, asked, calls: requests.length };
  }
}

const verbs = {
  async run(stage, { run, inputs, budget, interruptAt, ...options }) {
    const controller = new AbortController();
    const running = stage.runtime(options).run(run, { inputs, budget, signal: controller.signal });
    if (!interruptAt) return running;
    const interrupt = until(() => existsSync(join(stage.place.cwd, interruptAt))).then(() => controller.abort());
    return (await Promise.all([running, interrupt]))[0];
  },
  resume: (stage, { resume, budget, ...options }) => stage.runtime(options).resume(resume, { budget }),
  async answer(stage, { answer, approved, reason }) {
    await stage.runs.answer(answer, { approved, reason });
    return stage.runtime({}).resume(answer);
  },
  async validate(stage, { validate }) {
    const { mistakes } = await stage.runtime({}).find(validate);
    return { mistakes: mistakes.map((one) => `${one.line}:${one.column} ${one.message} ${one.suggestion}`) };
  },
  list: async (stage, { list }) => ({
    workflows: await new ChimeraRuntime({ ...stage.place, cwd: join(stage.place.cwd, list) }).list(),
  }),
  status: (stage, { status }) => stage.runs.get(status),
  async ask({ place: { cwd, env }, model }, { ask, posture = "auto", budget }) {
    const vera = await Vera.create({ workspace: cwd, env, adapter: model, posture });
    return { turn: await vera.agent({ name: "caller", instructions: "Do as you are asked." }).run(ask, { budget }) };
  },
  vera: ({ place }, { vera }) => execute(process.execPath, [builtCommand, ...vera], place),
  shell: ({ place }, { shell }) => execute("sh", ["-c", shell], place),
  async copyTo({ place }, { copyTo }) {
    const copy = join(place.cwd, copyTo);
    cpSync(place.cwd, copy, { recursive: true });
    place.cwd = copy;
    return {};
  },
};

/** Throws at the first action whose result is not the expected one. */
export function playFixture({ files, home, config, replies = {}, actions }) {
  return inScratch({ files, config }, async ({ cwd, env }) => {
    const place = { cwd, env };
    writeFiles(place.env.HOME, home);
    const stage = new Stage(place, replies);
    try {
      for (const [index, { expect, ...written }] of actions.entries()) {
        const action = { ...stage.filled(written), expect };
        let [seen, found] = [];
        await until(async () => {
          seen = await stage.observe(action);
          found = differences(seen, expect);
          return found.length === 0 || !action.eventually;
        });
        const clue = seen.refused ?? seen.message ?? seen.stderr;
        if (found.length > 0) throw new Error([`Action ${index + 1}:`, ...found, clue ?? ""].join("\n").trim());
      }
      stage.model.assertDone();
    } finally {
      for (const runId of await stage.runs.live()) await stage.runs.cancel(runId);
    }
  });
}
