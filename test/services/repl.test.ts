import { existsSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { byTurn } from "../../src/testing/index.ts";
import { done, shell, workflowFiles } from "../support/chimera.ts";
import { apiKey, cli, processesWith } from "../support/cli.ts";
import { bash, call, check, goal, write } from "../support/goal.ts";
import { lacks } from "../support/needs.ts";
import { writeFiles } from "../support/scratch.ts";
import { onTerminal } from "../support/tmux.ts";

const parrot = ({ lastText }) => `Heard ${JSON.stringify(lastText)}`;
const until = (file) => `until test -e ${file}; do sleep 0.05; done`;
const inBackground = (name) => call("chimera", { name, background: true });
const times = (text, part) => text.split(part).length - 1;

/** A conversation whose agent plays `script`. The harness's roles are played honestly. */
const talk = (script, options) => {
  const worker = byTurn([write("right\n"), "Fixed it."]);
  return cli({ worker: (seen) => (seen.system.includes("in conversation with") ? script : worker)(seen) }, options);
};

async function repl(c, args = [], options = {}) {
  const terminal = onTerminal(c, ["repl", "--dir", ".", ...args], options);
  await terminal.shows(/›\s*$/);
  return {
    ...terminal,
    send: (text) => terminal.type("-l", `${text}\r`),
    /** Waits for `pattern`, and for the prompt to be free again. */
    async settles(pattern) {
      await terminal.shows(pattern);
      await vi.waitFor(() => expect(terminal.screen()).not.toContain("Ctrl-C stops\n"), 30_000);
    },
  };
}

describe.skipIf(lacks("tmux"))("the REPL on a terminal", () => {
  test("shows Markdown, rows and diffs, a retried reply once, and escapes as text", async () => {
    const paragraphs = Array.from({ length: 30 }, (_, n) => `Paragraph ${n} here.`).join("\n\n");
    const text = `# Done\n\nIt is **right**, as 2*3*4. \x1b[2J\n\n${paragraphs}\n\n\`\`\`sh\ncat answer.txt\n\`\`\``;
    const replies = [write("right\n"), { text, fault: "cut_off" }, { text }];
    const c = await talk(() => replies.shift());
    const terminal = await repl(c, [], { rows: 20 });
    terminal.send("Fix it");
    await terminal.settles(/── sh ─+\ncat answer.txt\n/);
    const screen = terminal.screen();
    expect(screen).toMatch(/^Vera · mock\/worker · posture auto · sandbox off\n.*vera-test-/);
    expect(screen).toMatch(/· write answer.txt \+1 -1\n.*@@.*\n +│ -wrong\n +│ \+right\n/);
    expect(screen).toContain("It is right, as 2*3*4. \\u001b[2J");
    for (let n = 0; n < 30; n++) expect(times(screen, `Paragraph ${n} `)).toBe(1);
    expect(terminal.screen("-e")).toContain("\x1b[1mright");
    terminal.type("C-d");
    await terminal.shows(/repl --resume session-repl-\w+\nexit 0\nrestored/);
    expect(await c.latest()).toMatchObject({ kind: "session", title: "Fix it", status: "completed" });
  });

  test("asks in place: once, for the conversation, or no with a reason; keys typed ahead answer nothing", async () => {
    const [remove, other] = [bash("rm -rf junk"), bash("rm -rf answer.txt")];
    const calls = [bash(until("go")), write("1\n"), write("2\n", "b.txt"), remove, remove, other, write("K=1", ".env")];
    const c = await talk((seen) => calls.shift() ?? parrot({ lastText: JSON.stringify(seen.messages.slice(-3)) }));
    const terminal = await repl(c, ["--posture", "ask"], { rows: 100, env: { NO_COLOR: "1" } });
    const asks = (pattern) => terminal.shows(new RegExp(`${pattern}(?:(?!Approve)[\\s\\S])*Approve\\? \\S+\\s*$`));
    terminal.send("Go");
    await asks("│ until test");
    terminal.send("yesterday");
    await asks("Type one of the letters");
    terminal.send("y");
    await terminal.shows(/bash until.*Ctrl-C stops/);
    terminal.send("y");
    await terminal.shows(/1 queued/);
    writeFiles(c.cwd, { go: "" });
    await asks("│ \\+1[\\s\\S]*for this conversation: edits inside the workspace");
    expect(c.read()).toBe("wrong\n");
    terminal.send("a");
    await asks("│ rm -rf junk[\\s\\S]*this exact command");
    terminal.send("a");
    await asks("│ rm -rf answer.txt");
    terminal.send("n");
    await terminal.shows(/Why not/);
    terminal.send("I need it");
    await terminal.shows(/│ \+K=1[\s\S]*Approve\? \[y\/n\]/);
    terminal.type("C-c");
    await terminal.shows(/Stopped[\s\S]*1 queued message not sent/);
    expect(terminal.screen()).toContain("rejected this, saying: I need it");
    expect(times(terminal.screen(), "· bash rm -rf junk")).toBe(2);
    expect([c.read(), c.read("b.txt"), existsSync(join(c.cwd, ".env"))]).toEqual(["1\n", "2\n", false]);
    expect(terminal.screen("-e")).not.toContain("\x1b[");
  });

  test("Ctrl-C stops the turn and its commands, and neither the program nor the budget", async () => {
    const marker = `sleep 600.${process.pid}`;
    const script = (seen) =>
      ({ Sleep: bash(marker), Hang: { fault: "hang" } })[seen.lastText.slice(-5).trim()] ?? "Fine.";
    const c = await talk(script, { config: { limits: { "mock/worker": { maxOutputTokens: 30_000 } } } });
    const terminal = await repl(c, ["--budget-tokens", "30000"]);
    terminal.send("Sleep");
    await vi.waitFor(() => expect(processesWith(marker.slice(6))).not.toEqual([]), 30_000);
    terminal.type("C-c");
    await terminal.settles(/Cut off: bash sleep 600\S+\s+Stopped/);
    await vi.waitFor(() => expect(processesWith(marker.slice(6))).toEqual([]));
    terminal.send("Hang");
    await terminal.shows(/Thinking/);
    terminal.type("C-c");
    await terminal.settles(/Stopped[\s\S]*Stopped/);
    terminal.type("draft", "C-c", "C-c");
    await terminal.shows(/›\s+To leave, press Ctrl-D/);
    terminal.send("Again");
    await terminal.settles(/Fine\./);
    const shell = terminal.tmux("display", "-p", "#{pane_pid}").trim();
    process.kill(Number(readFileSync(`/proc/${shell}/task/${shell}/children`, "utf8")), "SIGTERM");
    await terminal.shows(/exit 130\nrestored/);
  });

  test("takes a paste and typed lines as one message, completes, and keeps a history and the conversation", async () => {
    const c = await talk((seen) => `${parrot(seen)} at turn ${seen.turn}`);
    writeFiles(c.cwd, { "src/parser.ts": "", "src/paths.ts": "" });
    const first = await repl(c);
    first.paste("one\n\ttwo\n/exit");
    first.type("C-j", "four\\", "Enter", "five", "Up", "!", "Enter");
    await first.settles(/Heard "one\\n\\ttwo\\n\/exit\\nfour!\\nfive" at turn 0/);
    first.type("/chi", "Tab", "c", "Tab", "Tab");
    await first.shows(/› \/chimeras cancel all/);
    first.type("C-u", `${apiKey} in s`, "Tab", "Tab");
    await first.shows(/in src\/pa\s+parser.ts {2}paths.ts/);
    first.type("r", "Tab", "Enter");
    await first.settles(/at turn 1/);
    first.send("/exit");
    await first.shows(/exit 0\nrestored/);
    const file = join(c.env.HOME, ".vera/repl-history.jsonl");
    expect([statSync(file).mode & 0o777, readFileSync(file, "utf8").includes(apiKey)]).toEqual([0o600, false]);

    const second = await repl(c, ["--resume"]);
    expect(second.screen()).toMatch(/Resumed session-repl-[\s\S]*› one\n[\s\S]*at turn 0[\s\S]*at turn 1/);
    second.type("Up", "Up", "Up", "Enter");
    await second.settles(/four!\\nfive" at turn 2/);
  });

  test("offers to trust a config, hands a goal to the harness, and tells the model", async () => {
    const c = await talk(({ lastText }) => /Its status is .*/.exec(lastText)[0]);
    writeFiles(c.cwd, { ".vera/config.json": '{ "allow": ["make *"] }' });
    const terminal = onTerminal(c, ["repl"]);
    await terminal.shows(/make \*[\s\S]*Trust/);
    terminal.type("y");
    await terminal.shows(/›\s*$/);
    terminal.type("-l", `/run ${goal} --check "${check}" --review-plan\r`);
    await terminal.shows(/Planning[\s\S]*Approve\? \[y\/n\]/);
    terminal.type("y", "Enter");
    await terminal.shows(/Completed, verified by checks[\s\S]*›\s*$/);
    terminal.type("And?", "Enter");
    await terminal.shows(/Its status is completed, verified by checks\./);
  });

  test("follows background runs, announces them above the draft, and hands them over on leaving", async () => {
    const calls = ["slow", "gated", "long", "long"].map(inBackground);
    const c = await talk(({ lastText }) => (lastText.endsWith("Start") ? calls.shift() : "Started."));
    const steps = (first, more) => ({
      first: { ...first, next: more ? "more" : "end" },
      ...(more && { more: { ...more, next: "end" } }),
      end: done,
    });
    const workflows = {
      slow: steps(shell(until("one"))),
      gated: steps({ type: "approval", message: "Ship it?" }),
      long: steps(shell(`echo once >> log; ${until("two")}`), shell(until("three"))),
    };
    writeFiles(c.cwd, workflowFiles(workflows));
    const terminal = await repl(c, ["--budget-tokens", "100000"], { rows: 70 });
    terminal.send("Start");
    await terminal.settles(/Started[\s\S]*chimeras: slow › first/);
    terminal.type("half a thou");
    writeFiles(c.cwd, { one: "" });
    await terminal.shows(/✓ slow has completed.*\n\n› half a thou\s*$/);

    terminal.type("C-u", "Start", "Enter");
    await terminal.settles(/Ship it\?[\s\S]*vera approve \S+[\s\S]*chimeras: 1 waiting/);
    expect((await c.vera("approve", /vera approve (\S+)/.exec(terminal.screen())[1])).code).toBe(0);
    await terminal.shows(/✓ gated has completed.*\n\n›\s*$/);

    terminal.send("Start");
    await terminal.settles(/chimeras: long › first/);
    terminal.send("/chimeras");
    await terminal.shows(/Unfinished runs\n.*long · running at first/);
    terminal.send("/chimeras cancel all");
    await terminal.shows(/long was cancelled/);
    writeFiles(c.cwd, { log: "" });
    terminal.send("Start");
    await terminal.settles(/was cancelled[\s\S]*Started[\s\S]*chimeras: long › first/);
    terminal.type("C-d");
    await terminal.shows(/Handing over 1 background run/);
    await vi.waitFor(async () => expect((await c.latest()).waits).toMatchObject([{ type: "pause" }]), 30_000);
    writeFiles(c.cwd, { two: "" });
    await terminal.shows(/long goes on in the background[\s\S]*exit 0\nrestored/);
    writeFiles(c.cwd, { three: "" });
    const { json } = await c.vera("show", /vera show (\S+)/.exec(terminal.screen())[1], "--follow", "--json");
    expect([json.status, c.read("log")]).toEqual(["completed", "once\n"]);
    const [, tokensLeft] = /"resume".*"tokens":(\d+)/.exec(c.read(`.chimera/runs/${json.runId}/journal.jsonl`));
    expect(Number(tokensLeft)).toBeLessThan(100_000);
  });

  test.each(["a person paused", "began elsewhere"])("leaves a run stopped that %s", async (why) => {
    const wait = shell(`test -e failed || { touch failed; exit 1; }; touch began; ${until("go")}`, { next: "after" });
    const resumes = why === "began elsewhere";
    const calls = [];
    const c = await talk(() => calls.shift() ?? "Started.");
    writeFiles(c.cwd, workflowFiles({ slow: { wait, after: shell("touch after", { next: "end" }), end: done } }));
    const { runId: resumeRunId } = (await c.vera("workflow", "run", "slow", "--json")).json;
    calls.push(resumes ? call("chimera", { resumeRunId, background: true }) : inBackground("slow"));
    const slow = async () => (await c.vera("runs", "--json")).json.find(({ kind }) => kind === "workflow");
    const terminal = await repl(c);
    terminal.send("Start");
    await terminal.settles(/chimeras: slow › wait/);
    const pausing = resumes || c.vera("pause", (await slow()).runId);
    if (resumes) terminal.type("C-d");
    await vi.waitFor(async () => expect((await slow()).waits).toMatchObject([{ type: "pause" }]), 30_000);
    if (!resumes) terminal.type("C-d");
    await terminal.shows(/Handing over/);
    writeFiles(c.cwd, { go: "" });
    await terminal.shows(/slow stays stopped until you resume it[\s\S]*exit 0/);
    await pausing;
    expect([(await slow()).status, existsSync(join(c.cwd, "after"))]).toEqual(["paused", false]);
  });
});

describe("the REPL between pipes", () => {
  const piped = (c, lines, ...args) => c.start(["repl", ...args], { input: lines.join("\n") }).done;

  test("prints only replies, once and with no escapes, and refuses what needs approval", async () => {
    const text = "**Hi** \x1b[31m";
    const replies = [{ text, fault: "cut_off" }, { text }, bash("rm -rf answer.txt")];
    const c = await talk((seen) => replies.shift() ?? seen.lastText);
    const { code, stdout } = await piped(c, ["Hello", "", "Delete", "/usr/bin is a path", "/exit", "Unread"]);
    expect(stdout).toMatch(/^\*\*Hi\*\* \\u001b\[31m\nError: Refused: this needs approval.*\n\/usr\/bin is a path\n$/);
    expect([code, c.read()]).toEqual([0, "wrong\n"]);
  });

  test("runs the commands, and exits with 1 if a turn or a command failed", async () => {
    const c = await cli({
      worker: () => ({ fault: "bad_key" }),
      other: ({ system }) => /Be terse|\n/.exec(system)[0] + /Use tabs/.exec(system),
    });
    writeFiles(c.cwd, {
      ".vera/agents/terse.md": "---\nname: terse\ndescription: Short\n---\nBe terse.",
      "AGENTS.md": "Use tabs.",
    });
    const lines = ["/model nope", "/model mock/other", "Hi", "/agents", "/skills", "/runs", "/cost", "/help", "/cots"];
    const { code, stdout, stderr } = await piped(c, lines, "--agent", "terse");
    expect(stdout).toMatch(
      /now mock\/other.\nBe terseUse tabs\nterse [\s\S]*completed.*Hi\nUsage: \S+ tokens[\s\S]*\/exit/,
    );
    expect(stderr).toMatch(/no model named "nope"[\s\S]*No skills here[\s\S]*Did you mean \/cost\?/);
    expect([code, (await piped(c, ["Hi"])).code]).toEqual([1, 1]);
    expect(
      (await piped(c, ["Hi"], "--resume", /session-repl-\w+/.exec(stdout)[0], "--model", "mock/other")).stdout,
    ).toContain("Be terse");
  });

  test("holds all its turns and runs to one budget", async () => {
    const c = await talk(() => ({ text: "Yes.", usage: { inputTokens: 9000, outputTokens: 500 } }));
    const { code, stdout, stderr } = await piped(c, ["1", "2", "3", `/run ${goal}`], "--budget-tokens", "20500");
    expect([code, times(stdout, "Yes.")]).toEqual([1, 2]);
    expect(stderr.replace(/\s+/g, " ")).toMatch(/budget of this conversation is used up.* 19k of 20.5k tokens/);
    expect(stdout).toContain("Paused (budget)");

    const slow = await talk(() => ({ text: "Yes.", delayMs: 500 }));
    const timed = await piped(slow, ["1", "2", "3", "4"], "--budget-minutes", "0.024");
    expect(times(timed.stdout, "Yes.")).toBeLessThan(3);
    expect(timed.stderr).toContain("is used up");
  });

  test("has `notify` told of a goal", async () => {
    const c = await talk(parrot, { config: { notify: "echo $VERA_STATUS > told" } });
    await piped(c, [`/run ${goal} --check ${check}`]);
    expect(c.read("told")).toBe("completed\n");
  });

  test("tells a resumed conversation, once, what a run did", async () => {
    const c = await talk(({ lastText }) => `Told: ${lastText.includes("answer.txt (modified)")}`);
    expect((await piped(c, [`/run ${goal} --check ${check}`])).code).toBe(0);
    expect((await piped(c, ["And?", "And?"], "--resume")).stdout).toBe("Told: true\nTold: false\n");
  });

  test("says what to do with no model, or nothing to resume, and stores nothing", async () => {
    const c = await cli({}, { config: { model: undefined } });
    expect(await piped(c, ["Hi"])).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/ANTHROPIC_API_KEY[\s\S]*vera demo/),
    });
    expect(await piped(c, [], "--resume")).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("no conversation"),
    });
    expect(existsSync(join(c.cwd, ".chimera"))).toBe(false);
  });
});
