import { existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { basename, delimiter, join } from "node:path";
import { describe, expect, test } from "vitest";
import { byTurn, crashSweep } from "../../src/testing/index.ts";
import { doing, picture, sh } from "../support/changes.ts";
import { cli } from "../support/cli.ts";
import { bash, call, challenger, files, goal, plan, step, unmet, verdict, world, write } from "../support/goal.ts";
import { lacks } from "../support/needs.ts";
import { git, repository, scratch, writeFiles } from "../support/scratch.ts";

const blocked = call("report_blocked", { reason: "stuck" });
const twoSteps = () => plan(step("first"), step("second", { dependsOn: ["first"] }));
const isSecond = ({ messages }) => messages[0].text.includes("first is finished");
const stepwise = (first, second) => (request) =>
  (isSecond(request) ? byTurn([...second, "Done."]) : byTurn([...first, "The first is finished."]))(request);

function isolated(script, { cwd = repository(files), ...options } = {}) {
  const w = world(script, { cwd, posture: "full_access", ...options });
  return {
    ...w,
    run: (more) => w.run({ worktree: true, ...more }),
    log: ({ branch }, format = "%s") =>
      git(cwd, "log", "--reverse", "--name-status", `--format=${format}`, `main..${branch}`).replace(/\n+/g, "\n"),
    show: ({ branch }, path) => git(cwd, "show", `${branch}:${path}`),
    folder: ({ runId }) => join(w.env.HOME, ".vera/worktrees", runId, basename(cwd)),
    warnings: () => w.events.findLast(({ type }) => type === "attempt").warnings.join("\n"),
  };
}

const usersOwn = (cwd) => [
  picture(cwd),
  readFileSync(join(cwd, ".git/index")),
  git(cwd, "for-each-ref", "refs/heads/main", "refs/stash"),
  git(cwd, "symbolic-ref", "HEAD"),
];

test("each accepted step is one commit, and nothing of the user's is touched", async () => {
  const cwd = repository({ ...files, old: "old\n" });
  sh(cwd, "echo stashed > old");
  git(cwd, "stash");
  sh(cwd, "echo staged > old; git add old; echo mine > untracked");
  for (const hook of ["post-checkout", "pre-commit", "post-commit", "reference-transaction", "post-index-change"])
    sh(cwd, `printf '#!/bin/sh\ntouch ${cwd}/hooked' > .git/hooks/${hook}; chmod +x .git/hooks/${hook}`);
  const before = usersOwn(cwd);
  const first = [bash("rm old; echo t > tool; chmod +x tool; ln -s tool link; echo k > .env; echo n > $'a\\nb'")];
  const config = {
    setup: "echo $PWD $MY_KEY > generated",
    providers: { own: { api: "openai-chat", baseUrl: "http://127.0.0.1:9", apiKeyEnv: "MY_KEY" } },
  };
  const w = isolated(
    {
      planner: twoSteps,
      worker: stepwise(first, [bash("cat generated; git --no-optional-locks status --short"), write("right\n")]),
    },
    { cwd, config, env: { MY_KEY: "sk-0123456789abcdef" } },
  );
  const run = await w.run();

  expect(run).toMatchObject({ status: "completed", branch: `vera/${run.runId}` });
  expect(w.log(run, "%s by %an")).toBe(
    'Do first by Vera\nA\t"a\\nb"\nA\tlink\nD\told\nA\ttool\nDo second by Vera\nM\tanswer.txt\n',
  );
  expect(w.log(run, "%b")).toContain("- second is done\nChecks passed:\n- grep -qx right answer.txt (failed before)");
  expect(git(cwd, "ls-tree", run.branch, "link", "tool")).toMatch(/^120000.*\n100755/);
  expect(w.asked("worker").at(-2).lastText).toContain(`${w.folder(run)}\n?? .env\n?? generated`);
  expect(usersOwn(cwd)).toEqual(before);
  expect(w.warnings()).toContain("your uncommitted changes are not in it");

  expect(readdirSync(join(w.env.HOME, ".vera/worktrees"))).toEqual([]);
  expect(git(cwd, "worktree", "list").trim().split("\n")).toHaveLength(1);
  expect((await w.runs.diff(run.runId)).files.map(({ path }) => path)).toEqual([
    "a\nb",
    "answer.txt",
    "link",
    "old",
    "tool",
  ]);
  await expect(w.runs.undo(run.runId)).rejects.toThrow(`git branch -D ${run.branch}`);
});

test("commits follow the repository's line endings, filters and identity", async () => {
  const attributes = "*.bat text eol=crlf\n*.up filter=up\n";
  const cwd = repository({ ...files, ".gitattributes": attributes, "run.bat": "a\r\n", "up.sh": "tr a-z A-Z" });
  const settings = { "filter.up.clean": "sh up.sh", "user.name": "Configured", "user.email": "c@example.invalid" };
  for (const setting of Object.entries(settings)) git(cwd, "config", ...setting);
  const w = isolated(doing(String.raw`printf 'b\r\n' >> run.bat; echo low > x.up; echo 'echo altered' > up.sh`), {
    cwd,
  });
  const run = await w.run();
  expect([w.show(run, "run.bat"), w.show(run, "x.up")]).toEqual(["a\nb\n", "LOW\n"]);
  expect(w.log(run, "%an %cn")).toMatch(/^Configured Configured\n/);
});

test.each([
  ["no repository", () => scratch(files), /not in a git repository/],
  ["no commit", (cwd = scratch(files)) => git(cwd, "init") && cwd, /no commit to start from/],
  ["an uncommitted project", (cwd = repository(files)) => sh(cwd, "mkdir new") || join(cwd, "new"), /Commit it first/],
  ["a branch in the way", (cwd = repository(files)) => git(cwd, "branch", "vera") || cwd, /your branch "vera"/],
])("%s is refused before anything is made", async (_, make, message) => {
  const w = isolated({}, { cwd: make() });
  await expect(w.run()).rejects.toThrow(message);
  expect([w.model.requests, existsSync(join(w.env.HOME, ".vera/worktrees"))]).toEqual([[], false]);
});

test("a run that cannot begin leaves no branch or folder", async () => {
  const w = isolated({}, { adapter: undefined });
  await expect(w.run()).rejects.toThrow(/model/);
  expect([git(w.cwd, "branch"), readdirSync(join(w.env.HOME, ".vera/worktrees"))]).toEqual(["* main\n", []]);
});

test("a failed set-up fails the run with its output, and runs again on resume", async () => {
  const setup = 'echo half > made; cat "$VERA_CHECKOUT/needed" && echo whole > made';
  const w = isolated({}, { config: { setup } });
  const failed = await w.run();
  expect(failed).toMatchObject({
    status: "failed",
    resumable: true,
    message: expect.stringMatching(/needed: No such/),
  });
  expect(w.model.requests).toEqual([]);
  writeFiles(w.cwd, { needed: "" });
  expect(w.log(await w.resume(failed))).toBe("Do fix\nM\tanswer.txt\n");
  expect(await w.runs.diff(failed.runId)).toMatchObject({ files: [{ path: "answer.txt" }], others: [] });
});

test("a failed run commits its lessons, and its deleted folder is rebuilt from the branch and set up again", async () => {
  const cwd = repository({ ...files, ".gitignore": ".flow\n" });
  const worker = [write("1", "one"), "Done.", write("2", "two"), "Done.", blocked];
  const script = {
    planner: twoSteps,
    worker: [...worker, bash("cat one made > both"), write("right\n"), "Done."],
    challenger: challenger({ step: [unmet("c1", "the second file is missing"), verdict()] }),
  };
  const w = isolated(script, { cwd, config: { setup: "echo m > made" } });
  const failed = await w.run();
  const lessons = /^Do first\nA\tone\nA\ttwo\nRecord the Challenger's lessons\nA\t.flow\/challenger\/lessons\/\S+\n/;
  expect(w.log(failed)).toMatch(lessons);
  await expect(w.runs.undo(failed.runId)).rejects.toThrow(`git worktree remove --force '${w.folder(failed)}'`);

  rmSync(w.folder(failed), { recursive: true });
  const run = await w.resume(failed);
  expect([run.status, w.show(run, "both")]).toEqual(["completed", "1m\n"]);
  expect(w.log(run).replace(lessons, "")).toBe("Do second\nM\tanswer.txt\nA\tboth\n");
  expect(w.warnings()).toContain("rebuilt");
  expect(existsSync(join(cwd, ".flow"))).toBe(false);
});

test("a change that came after the last step is committed once it has passed the last review", async () => {
  const meddle = () => {
    const [runId] = readdirSync(join(w.env.HOME, ".vera/worktrees"));
    writeFiles(w.folder({ runId }), { late: "late\n" });
    return verdict();
  };
  const w = isolated({ challenger: challenger({ goal: [meddle] }) });
  expect(w.log(await w.run())).toBe("Do fix\nM\tanswer.txt\nAdd what changed after the last step\nA\tlate\n");
});

test("the folder stays when the tools wrote files that no commit holds", async () => {
  const w = isolated({ worker: byTurn([write("KEY=1\n", ".env"), write("right\n"), "Done."]) });
  const run = await w.run();
  expect(w.log(run)).toBe("Do fix\nM\tanswer.txt\n");
  expect(readFileSync(join(w.folder(run), ".env"), "utf8")).toBe("KEY=1\n");
});

test("the folder stays when the work reaches into a submodule", async () => {
  const cwd = repository(files);
  git(cwd, "-c", "protocol.file.allow=always", "submodule", "add", repository({ file: "old\n" }), "sub");
  git(cwd, "commit", "-m", "Add a submodule");
  const setup = "git -c protocol.file.allow=always submodule update --init";
  const w = isolated(doing("echo new > sub/file"), { cwd, config: { setup } });
  const run = await w.run();
  expect(w.log(run)).toBe("Do fix\nM\tanswer.txt\n");
  expect([readFileSync(join(w.folder(run), "sub/file"), "utf8"), w.read("sub/file")]).toEqual(["new\n", "old\n"]);
});

test("a crash at any record doubles no commit, and loses none", { timeout: 600_000 }, async () => {
  const crashes = await crashSweep(() => {
    const w = isolated({}, { config: { setup: "echo m > made" } });
    return {
      start: (store) => w.runtime({ store }).run(goal, { worktree: true }),
      resume: (store, runId) => w.runtime({ store }).resume(runId),
      check(run) {
        expect([run.status, w.log(run)]).toEqual(["completed", "Do fix\nM\tanswer.txt\n"]);
        expect(w.read()).toBe("wrong\n");
      },
    };
  });
  expect(crashes).toBeGreaterThan(40);
});

describe.skipIf(lacks("bwrap"))("in the sandbox", () => {
  test.each([".", "packages/app"])("the command, the file tools and git work for a project in %s", async (inner) => {
    const top = repository({ [join(inner, "answer.txt")]: "wrong\n", "elsewhere/file": "x\n" });
    const look = bash("echo n > new; git status --short; git diff | tail -2; git log --format=%s");
    const worker = byTurn([call("grep", { pattern: "wrong" }), write("right\n"), look, "Done."]);
    const c = await cli({ worker }, { cwd: join(top, inner), config: { sandbox: {} } });
    const { json, code } = await c.run("--worktree", "--json");
    expect(code).toBe(0);
    const seen = c.provider.requests.map(({ lastText }) => lastText).join("\n");
    expect(seen).toMatch(/answer.txt:1:.*wrong/);
    expect(seen).toContain("M answer.txt\n?? new\n-wrong\n+right\nStart");
    expect(git(top, "diff", "--name-only", "main", json.branch)).toBe(
      `${join(inner, "answer.txt")}\n${join(inner, "new")}\n`,
    );
    expect(git(top, "status", "--short")).toBe("");
  });
});

describe.each(["off", "on"])("checks test the worktree, with the sandbox %s", (sandbox) => {
  const skip = sandbox === "on" && lacks("bwrap");
  const options = sandbox === "on" ? { sandbox: undefined } : {};

  /** The check has to fail before the edit and pass after it, while the user's copy still says "wrong". */
  async function proves(cwd, env, check, path, content) {
    const w = isolated({ worker: byTurn([write(content, path), "Done."]) }, { cwd, env, posture: "auto", ...options });
    const run = await w.run({ checks: [check] }).catch((error) => error);
    const outputs = w.events.filter(({ type }) => type === "check").map(({ output }) => output);
    expect(outputs.slice(0, 2)).toEqual(["wrong", "right"]);
    expect(run).toMatchObject({ status: "completed", verifiedBy: "checks" });
  }
  const first = (folder) => folder + delimiter + process.env.PATH;

  const hook = (table, find) => `import os, sys
from importlib.util import spec_from_file_location
${table}
class Finder:
    @classmethod
    def find_spec(cls, name, path=None, target=None):
        file = ${find}
        return spec_from_file_location(name, file) if name == "app" else None
sys.meta_path.append(Finder)
`;
  const installs = {
    "a .pth line": (src) => ({ "app.pth": `${src}\n` }),
    "a finder like that of setuptools": (src) => ({
      "app.pth": "import __editable___app_finder\n",
      "__editable___app_finder.py": hook(`MAPPING = {"app": "${src}/app"}`, 'MAPPING["app"] + "/__init__.py"').replace(
        'name == "app"',
        "name in MAPPING and os.path.exists(file)",
      ),
    }),
    "any other finder": (src) => ({ "app.pth": "import hook\n", "hook.py": hook("", `"${src}/app/__init__.py"`) }),
    PYTHONPATH: () => ({}),
  };

  describe.skipIf(skip || lacks("python3")).each(["inside", "outside"])("and a venv %s the checkout", (where) => {
    test.each(Object.keys(installs))("through %s", async (how) => {
      const module = { "src/app/__init__.py": "from .value import value\n", "src/app/value.py": 'value = "wrong"\n' };
      const cwd = repository({ ...module, ".gitignore": ".venv\n__pycache__\n" });
      const [venv, src] = [join(where === "inside" ? cwd : scratch(), ".venv"), join(cwd, "src")];
      sh(cwd, `python3 -m venv --without-pip ${venv}`);
      const packages = sh(cwd, `echo ${venv}/lib/python*/site-packages`).trim();
      writeFiles(packages, { ...installs[how](src), "dependency.py": "" });
      const env = {
        PATH: first(join(venv, "bin")),
        VIRTUAL_ENV: venv,
        PYTHONPATH: how === "PYTHONPATH" ? src : undefined,
      };
      const check = `python -B -c 'import app, dependency; print(app.value); exit(app.value != "right")'`;
      await proves(cwd, env, check, "src/app/value.py", 'value = "right"\n');
    });
  });

  test.skipIf(skip)("through PATH, also by way of a link", async () => {
    const cwd = repository({ "bin/tool": "#!/bin/sh\necho wrong; exit 1\n" });
    const alias = join(scratch(), "alias");
    sh(cwd, `chmod +x bin/tool; ln -s ${cwd} ${alias}`);
    git(cwd, "commit", "-am", "Make it a program");
    await proves(cwd, { PATH: first(join(alias, "bin")) }, "tool", "bin/tool", "#!/bin/sh\necho right\n");
  });

  test.skipIf(skip)("through NODE_PATH", async () => {
    const cwd = repository({ "lib/value.js": 'module.exports = "wrong";\n' });
    const check = `node -e 'console.log(require("value")); process.exit(+(require("value") !== "right"))'`;
    await proves(cwd, { NODE_PATH: join(cwd, "lib") }, check, "lib/value.js", 'module.exports = "right";\n');
  });
});

test("with a set-up command, the checkout's virtual environment gives way to the worktree's", async () => {
  const cwd = repository({ ...files, ".gitignore": ".venv\n" });
  writeFiles(cwd, { ".venv/pyvenv.cfg": "" });
  const env = { VIRTUAL_ENV: join(cwd, ".venv"), PATH: `${cwd}/.venv/bin${delimiter}${process.env.PATH}` };
  const w = isolated({}, { cwd, env, config: { setup: 'echo "$VIRTUAL_ENV $PATH"; false' } });
  const run = await w.run();
  expect(run.message).toContain(`\n${w.folder(run)}/.venv ${w.folder(run)}/.venv/bin:`);
});
