// The inputs and their rows. A row is `[feature, interface, play]`, and `play` throws unless the result is right.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Vera } from "../../dist/index.js";
import { byTurn, ScriptedModel } from "../../dist/testing.js";
import { writeFiles } from "../../scripts/workflows/scratch.mjs";
import { copies, definitions, longFile, range, repository, workflow } from "./inputs.mjs";
import { command, dashboard, json, mcp, node, review, sdk } from "./interfaces.mjs";

/** A row for each interface. `play` is given the place, and the way to call that interface there. */
const through = (feature, ways, play) =>
  Object.entries(ways).map(([via, way]) => [feature, via, (place) => play(place, (...args) => way(place, ...args))]);
const only = (ways, ...names) => Object.fromEntries(names.map((name) => [name, ways[name]]));

const goals = {
  command: (place, check) => json(place, "run", "Update the notes", "--check", check),
  SDK: (place, check) =>
    sdk(place, (vera, check) => new vera.HarnessRuntime({ checks: [check] }).run("Update the notes"), check),
  MCP: (place, check) => mcp(place, "goal", { goal: "Update the notes", checks: [check] }),
};
const workflows = {
  command: (place, name) => json(place, "workflow", "run", name),
  SDK: (place, name) => sdk(place, (vera, name) => new vera.ChimeraRuntime().run(name), name),
  MCP: (place, name) => mcp(place, "chimera", { name }),
};
const diffs = {
  command: (place, id) => command(place, "diff", id),
  SDK: (place, id) => sdk(place, async (vera, id) => String((await new vera.Runs().diff(id)).patch), id),
  dashboard: async (place, id) => (await dashboard(place, `/runs/${id}/changes`)).patch,
};
const undos = {
  command: (place, id) => json(place, "undo", id),
  SDK: (place, id) => sdk(place, (vera, id) => new vera.Runs().undo(id), id),
};
const shows = {
  command: (place, id) => json(place, "show", id),
  SDK: (place, id) => sdk(place, (vera, id) => new vera.Runs().get(id), id),
  MCP: (place, runId) => mcp(place, "chimera_status", { runId }),
  dashboard: (place, id) => dashboard(place, `/runs/${id}`),
};
const turn = (place, options = {}) =>
  sdk(
    place,
    async ({ Vera }, options) => {
      const agent = (await Vera.create({ posture: "auto" })).agent({ name: "helper", instructions: "Help." });
      const { reply, error } = await agent.run("Go on.", options);
      return error?.message ?? reply;
    },
    options,
  );

function completed(run) {
  assert.equal(run.status, "completed", run.message ?? JSON.stringify(run.waits));
  return run;
}

/** The model makes one call, and replies with the end of its result. */
const calling = (name, input) => byTurn([{ calls: [{ name, input }] }, ({ lastText }) => lastText.slice(-3000)]);

const tool = (feature, name, inputFor, expected) => [
  feature,
  "SDK",
  async (place) => {
    place.model = calling(name, inputFor(place));
    assert.match(await turn(place), expected);
  },
];

const notes = ({ cwd }) => readFileSync(join(cwd, "notes.txt"), "latin1");

/** Has the model raise each version in the notes, and gives the new one. */
function raise(place) {
  const found = notes(place).match(/version \d+( begins| ends)?/g);
  const version = `version ${Number(/\d+/.exec(found[0])) + 1}`;
  const edits = found.map((old) => ({ old, new: old.replace(/version \d+/, version) }));
  place.model = calling("edit", { path: "notes.txt", edits });
  place.edited = undefined;
  return version;
}

async function goal(place, start = (check) => goals.command(place, check), before = "") {
  const version = raise(place);
  const { runId, verifiedBy } = completed(await start(`${before}grep -q '${version}' notes.txt`));
  assert.equal(verifiedBy, "checks");
  place.edited = { runId, version };
  return place.edited;
}

const edited = (place) => place.edited ?? goal(place);

const goalRows = (...vias) => [
  ["first goal", "command", goal],
  ...through("later goal", only(goals, ...vias), async (place, start) => {
    await edited(place);
    await goal(place, start);
  }),
];
const diffRows = (...vias) =>
  through("diff", only(diffs, ...vias), async (place, diff) => {
    const { runId, version } = await edited(place);
    assert((await diff(runId)).includes(`\n+${version}`));
  });
const undoRows = (...vias) =>
  through("undo", only(undos, ...vias), async (place, undo) => {
    const { runId, version } = await edited(place);
    assert.deepEqual((await undo(runId)).restored, ["notes.txt"]);
    assert(!notes(place).includes(version));
    place.edited = undefined;
  });

const searchRows = [
  tool("list", "list", () => ({ glob: "file7.js" }), /\/file7\.js$/),
  tool("grep", "grep", () => ({ pattern: 'value3 = "item 7"' }), /file7\.js:4:/),
];

async function inWorktree(place) {
  const { cwd, env } = place;
  place.model = calling("write", { path: "new.txt", content: "new\n" });
  const { branch } = completed(await json(place, "run", "Add a file", "--check", "test -f new.txt", "--worktree"));
  assert.equal(String(execFileSync("git", ["show", `${branch}:new.txt`], { cwd, env })), "new\n");
}

async function reviewed(place) {
  writeFiles(place.cwd, { "draft.js": "export const draft = 1;\n" });
  let seen = 0;
  place.model = ({ messages }) => {
    seen += JSON.stringify(messages).includes("+export const draft");
    return { json: { findings: [] } };
  };
  assert.equal((await review(place, "--uncommitted")).status, "clean");
  assert.equal(seen, 3);
}

const fileRows = [
  tool("grep", "grep", () => ({ pattern: "version \\d+ ends" }), /notes\.txt:\d+:/),
  [
    "edit at both ends",
    "SDK",
    async (place) => {
      const version = raise(place);
      await turn(place);
      assert(notes(place).startsWith(version) && notes(place).endsWith(`${version} ends\n`));
    },
  ],
];

const printing = ({ size }) => `head -c ${size} < <(yes 'a line of output'); echo the end`;

const ending = (expression) => ({ type: "done", output: `\${{ ${expression} }}` });
const ran = (name, expected) => async (place, start) => {
  const { runId, output } = completed(await start(name));
  assert.deepEqual(output, expected(place));
  place.runId = runId;
};
const shown = (name) => async (place, show) => {
  place.runId ??= (await workflows.MCP(place, name)).runId;
  assert.equal(completed(await show(place.runId)).runId, place.runId);
};

const counted = (more) => async (place, count) => assert.equal(await count(), place.size + more);

export const scenes = [
  {
    name: "100 and 100,000 files",
    sizes: [100, 100_000],
    prepare: (place) =>
      repository(place, place.size, (at) => `src/part${Math.floor(at / 1000)}/unit${Math.floor(at / 20)}`),
    rows: [
      ...goalRows("command", "SDK", "MCP"),
      ...diffRows("command", "SDK", "dashboard"),
      ...undoRows("command", "SDK"),
      ["goal in a worktree", "command", inWorktree],
      ...searchRows,
      ["review", "command", reviewed],
    ],
  },
  {
    name: "100 and 100,000 files in one folder",
    sizes: [100, 100_000],
    prepare: (place) => repository(place, place.size, () => "src"),
    rows: [...goalRows("command"), ...undoRows("command"), ...searchRows],
  },
  {
    name: "100 and 10,000 files, each in its own folder, 30 deep",
    sizes: [100, 10_000],
    prepare: (place) => repository(place, place.size, (at) => `part${Math.floor(at / 30)}${"/in".repeat(at % 30)}`),
    rows: [...goalRows("command"), ...undoRows("command"), ...searchRows],
  },
  {
    name: "A file of 10 KB and 100 MB",
    sizes: [1e4, 1e8],
    prepare: (place) => longFile(place, place.size, "\n"),
    rows: [
      tool("read the end", "read", ({ size }) => ({ path: "notes.txt", offset: size / 50 }), /\tversion \d+ ends$/),
      ...fileRows,
      ...goalRows("command"),
      ...diffRows("command", "dashboard"),
      ...undoRows("command"),
    ],
  },
  {
    name: "One line of 10 KB and 100 MB",
    sizes: [1e4, 1e8],
    prepare: (place) => longFile(place, place.size, " "),
    rows: [
      tool("read", "read", () => ({ path: "notes.txt" }), /^1\tversion.*line cut/),
      ...fileRows,
      ["first goal", "command", goal],
    ],
  },
  {
    name: "Output of 1 KB and 1 GB",
    sizes: [1e3, 1e9],
    prepare(place) {
      writeFiles(place.cwd, { "notes.txt": "version 0\n" });
      workflow(place, "loud", {
        print: { type: "check", run: printing(place), next: "end" },
        end: ending("steps.print.log.endsWith('the end\\n')"),
      });
    },
    rows: [
      tool("bash", "bash", (place) => ({ command: printing(place) }), /the end\n\[Exit code 0]$/),
      tool(
        "bash, no line ends",
        "bash",
        ({ size }) => ({ command: `head -c ${size} /dev/zero | tr '\\0' x` }),
        /x\n\[Exit code 0]$/,
      ),
      ["a goal's check, twice", "command", (place) => goal(place, undefined, `${printing(place)}; `)],
      ...through(
        "a workflow's check",
        only(workflows, "command", "MCP"),
        ran("loud", () => true),
      ),
    ],
  },
  {
    name: "10 and 1,000 skills, and as many agents",
    sizes: [10, 1000],
    prepare(place) {
      definitions(place, place.size);
      writeFiles(place.cwd, { "notes.txt": "version 0\n" });
    },
    rows: [
      ...["skills", "agents"].map((kind) => [
        kind,
        "command",
        async (place) => assert.equal((await json(place, kind)).length, place.size),
      ]),
      [
        "ask",
        "command",
        async (place) => {
          place.model = calling("skill", { name: "skill-7" });
          assert.match(await command(place, "ask", "Use a skill", "--agent", "agent-7"), /Do as skill-7 does/);
        },
      ],
      tool("load a skill", "skill", () => ({ name: "skill-7" }), /Do as skill-7 does/),
      ...through("goal", goals, goal),
    ],
  },
  {
    name: "10 and 10,000 stored runs",
    sizes: [10, 10_000],
    async prepare(place) {
      writeFiles(place.cwd, { "notes.txt": "version 0\n" });
      workflow(place, "ask", { ask: { type: "approval", message: "Go on?", next: "end" }, end: { type: "done" } });
      place.runId = (await goal(place, (check) => goals.MCP(place, check))).runId;
      copies(place, place.runId, place.size - 1);
    },
    rows: [
      ["`node -e 0`, to compare", "", (place) => node(place, "-e", "0")],
      ["--help", "command", async (place) => assert.match(await command(place, "--help"), /^Usage: vera/)],
      ...through(
        "list",
        {
          command: async (place) => (await command(place, "runs")).match(/ completed /g).length,
          SDK: (place) => sdk(place, async (vera) => (await new vera.Runs().list()).length),
          dashboard: async (place) => (await dashboard(place, "/runs")).runs.length,
        },
        counted(0),
      ),
      [
        "list the latest",
        "MCP",
        async (place) => assert.equal((await mcp(place, "chimera_status", {})).runs.length, 10),
      ],
      ...through("show", shows, shown()),
      ...through("goal", only(goals, "command", "MCP"), goal),
      [
        "approve and resume",
        "command",
        async (place) => completed(await json(place, "approve", (await workflows.command(place, "ask")).runId)),
      ],
      [
        "prune all",
        "command",
        async (place) => {
          const { removed, kept } = await json(place, "runs", "prune", "--older-than", "0s");
          assert(removed.length >= place.size && kept.length === 0);
        },
      ],
    ],
  },
  {
    name: "A session of 10 and 1,000 turns",
    sizes: [10, 1000],
    async prepare({ cwd, env, size }) {
      const vera = await Vera.create({ workspace: cwd, env, adapter: new ScriptedModel(() => "Noted. ".repeat(20)) });
      const agent = vera.agent({ name: "helper", instructions: "Help." });
      for (const at of range(size)) await agent.run(`This is turn ${at}.`, { session: "long" });
    },
    rows: [
      [
        "next turn",
        "SDK",
        async (place) => {
          place.model = ({ turn }) => String(turn);
          assert.equal(await turn(place, { session: "long" }), String(place.size));
        },
      ],
      [
        "show",
        "command",
        async (place) => assert((await command(place, "show", "long")).includes(`turn ${place.size - 1}.`)),
      ],
      [
        "show",
        "dashboard",
        async (place) => assert((await shows.dashboard(place, "session-long")).entries >= place.size),
      ],
    ],
  },
  {
    name: "A workflow of 10 and 10,000 visits",
    sizes: [10, 10_000],
    prepare(place) {
      const again = `!has(steps.loop) || steps.loop.visits < ${place.size - 1}`;
      workflow(place, "loop", {
        loop: { type: "decision", maxVisits: place.size, decide: [{ when: again, next: "loop" }, { next: "end" }] },
        end: ending("steps.loop.visits"),
      });
    },
    rows: [
      ...through(
        "run",
        workflows,
        ran("loop", ({ size }) => size),
      ),
      ...through("show", shows, shown("loop")),
    ],
  },
  {
    name: "A workflow of 10 and 1,000 checks",
    sizes: [10, 1000],
    prepare: (place) =>
      workflow(place, "checks", {
        test: { type: "check", run: "true", maxVisits: place.size, next: "loop" },
        loop: {
          type: "decision",
          maxVisits: place.size,
          decide: [{ when: `steps.test.visits < ${place.size}`, next: "test" }, { next: "end" }],
        },
        end: ending("steps.test.visits"),
      }),
    rows: through(
      "run",
      only(workflows, "command"),
      ran("checks", ({ size }) => size),
    ),
  },
  {
    name: "An eval of 10 and 1,000 cases",
    sizes: [10, 1000],
    prepare(place) {
      const cases = range(place.size).map((at) => ({
        id: `case-${at}`,
        input: `Say ${at}`,
        eval: "exact",
        expected_output: `${at}`,
      }));
      writeFileSync(join(place.cwd, "cases.json"), JSON.stringify(cases));
      place.model = ({ lastText }) => /Say (\d+)/.exec(lastText)[1];
    },
    rows: through(
      "eval",
      {
        command: async (place) => (await json(place, "eval", "cases.json")).subjects[0].passed,
        SDK: (place) => sdk(place, async (vera) => (await vera.evaluate("cases.json")).subjects[0].passed),
      },
      counted(0),
    ),
  },
];
