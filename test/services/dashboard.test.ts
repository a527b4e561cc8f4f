import { once } from "node:events";
import { createInterface } from "node:readline";
import type { Browser } from "playwright-core";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { byTurn } from "../../src/testing/index.ts";
import { launchChromium } from "../support/browser.ts";
import { cli } from "../support/cli.ts";
import { send } from "../support/dashboard.ts";
import { bash, call, check, goal, plan, step, write } from "../support/goal.ts";
import { lacks } from "../support/needs.ts";

import { scratch } from "../support/scratch.ts";

const patience = { timeout: 30_000 };

describe.skipIf(lacks("chromium"))("vera ui, in Chromium", () => {
  let browser: Browser;
  beforeAll(async () => {
    browser = await launchChromium();
  });
  afterAll(() => browser?.close());

  /** Starts the dashboard, and opens its address. The test fails if the page throws, or asks another origin for anything. */
  async function open({ start }, ...flags) {
    const server = start(["ui", ...flags]);
    const [address] = await once(createInterface(server.child.stdout), "line");
    const { origin } = new URL(address);
    const context = await browser.newContext();
    const faults = [];
    context.on("request", (request) => new URL(request.url()).origin === origin || faults.push(request.url()));
    context.on("weberror", (error) => faults.push(error.error().message));
    context.on("console", (message) => /Content Security|Trusted/.test(message.text()) && faults.push(message.text()));
    onTestFinished(async () => {
      await context.close();
      expect(faults).toEqual([]);
    });
    const page = await context.newPage();
    await page.goto(address);
    await page.getByRole("heading", { name: "Runs", exact: true }).waitFor();
    return {
      server,
      address,
      origin,
      context,
      page,
      press: (name) => page.getByRole("button", { name, exact: true }).click(),
      follow: (name) => page.getByRole("link", { name }).first().click(),
      see: (text, within = "body") => page.locator(within).getByText(text).filter({ visible: true }).first().waitFor(),
    };
  }

  test("follows a live run, approves its gate, and sees it finish", async () => {
    const { promise: released, resolve: release } = Promise.withResolvers();
    const vera = await cli({ worker: [() => released.then(() => write("right\n")), "Fixed it."] });
    const { page, press, follow, see } = await open(vera);
    await see("No runs here yet");
    const running = vera.run("--posture", "ask");
    await follow(goal);
    await page.getByRole("link", { name: "fix Running" }).waitFor();
    await see("Waiting for mock/worker");

    release();
    await see("+right", ".approval");
    await expect.poll(() => page.title(), patience).toMatch(/^\(1\) /);
    expect((await running).code).toBe(3);
    expect(vera.read()).toBe("wrong\n");
    await press("Approve");
    await see("Verified by checks");
    expect(vera.read()).toBe("right\n");
    await expect.poll(() => page.title(), patience).not.toMatch(/^\(/);

    await follow("fix Done");
    await see("Fixed it.", ".pane");
    for (const [pane, text] of Object.entries({ Checks: "Exit 0", Diff: "-wrong", Verdict: "fix is done" })) {
      await follow(pane);
      await see(text, ".pane");
    }
    for (const [view, text] of Object.entries({ Timeline: "To planner", Changes: "1 changed file", Report: "Proof" })) {
      await follow(view);
      await see(text);
    }
  });

  test("the inbox shows every line of a long diff, and a rejection reaches the agent with its reason", async () => {
    const giveUp = ({ messages }) => call("report_blocked", { reason: messages.at(-1).results[0].text });
    const long = "line\n".repeat(3000);
    const vera = await cli({ worker: [write("right\n"), giveUp] }, { cwd: scratch({ "answer.txt": long }) });
    await vera.run("--posture", "ask");
    const { page, press, follow, see } = await open(vera);
    await follow("Inbox 1");
    await page.getByRole("button", { name: "Approve", disabled: false }).waitFor();
    expect(await page.locator(".approval .removed").count()).toBe(3000);
    await press("Reject…");
    await page.getByLabel("Reason").fill("Not that file");
    await press("Reject");
    await see("Nothing waits for you");
    await expect.poll(() => page.evaluate(() => document.activeElement.tagName), patience).toBe("MAIN");
    await follow("Runs");
    await follow(goal);
    await see("A person rejected this, saying: Not that file", ".callout");
    expect(vera.read()).toBe(long);
  });

  test("pauses, resumes with a note and a budget, and cancels only once that is confirmed", async () => {
    const note = "--mind the $HOME";
    const told = [];
    // The agent reads on until it gets the note, and then never answers.
    const worker = ({ messages }) =>
      JSON.stringify(messages).includes(note)
        ? new Promise(() => told.push(note))
        : { ...call("read", { path: "answer.txt" }), delayMs: 300 };
    const vera = await cli({ worker });
    const running = vera.run();
    const { page, press, follow, see } = await open(vera, "--posture", "ask");
    await follow(goal);
    await see("Waiting for mock/worker");
    const { runId } = await vera.latest();
    // Should the test fail, the resumed run is in a process that nothing else ends.
    onTestFinished(() => vera.vera("cancel", runId));
    await press("Pause");
    await see("Paused", ".facts");
    expect((await running).code).toBe(3);

    await press("Resume…");
    await page.getByLabel("Note").fill(note);
    await page.getByLabel("Tokens").fill("765432");
    await press("Resume");
    await expect.poll(() => told, patience).toEqual([note]);
    expect(vera.read(`.chimera/runs/${runId}/journal.jsonl`)).toMatch(/"resume".*"posture":"ask".*"tokens":765432/);

    await press("Cancel…");
    await press("Keep it");
    expect((await vera.latest()).status).toBe("running");
    await press("Cancel…");
    await press("Cancel the run");
    await see("Cancelled", ".facts");
  });

  test("hostile text stays text, and hides nothing from the person who approves", async () => {
    const hostile = '<img src="/x" onerror="document.title=1"><script>document.title=1</script> ![a](/y) [b](/z)';
    const vera = await cli({
      planner: () => plan(step("<b>__proto__</b>", { action: hostile })),
      worker: byTurn([
        { text: hostile, ...write(hostile, "<i>.txt") },
        bash(`rm -r none # \u202egol\u200b\u001b[8m\r${hostile}`),
      ]),
    });
    await vera.vera("run", hostile, "--check", check);
    const { page, follow, see } = await open(vera);
    const markup = page.locator("main :is(img, script, b b, i:not(.bar i), [href='/z'])");
    await follow(hostile);
    await see(hostile, ".pane");
    await see("<b>__proto__</b>", ".graph");
    expect(await page.locator(".approval pre").textContent()).toBe(
      `rm -r none # U+202EgolU+200BU+001B[8mU+000D${hostile}`,
    );
    expect(await markup.count()).toBe(0);
    for (const [view, within] of Object.entries({ Timeline: ".window", Changes: ".diff", Inbox: ".approval" })) {
      await follow(view);
      await see(hostile, within);
      expect(await markup.count()).toBe(0);
    }
    expect(await page.title()).toMatch(/Vera$/);
  });

  test("works by keyboard and by address, and says when it has no token or no server", async () => {
    const vera = await cli();
    const { runId } = (await vera.run("--json")).json;
    const { page, context, server, address, origin, see } = await open(vera);
    const keys = async (...names) => {
      for (const name of names) await page.keyboard.press(name);
    };
    const focused = () => page.evaluate(() => document.activeElement.closest(":focus-visible")?.textContent);
    expect(page.url()).toBe(`${origin}/`);
    expect(await context.cookies()).toEqual([]);

    await keys("/", "z", "z");
    await see("No run matches");
    await keys("Backspace", "Backspace", "Tab", "j");
    await expect.poll(focused, patience).toContain(goal);
    await keys("Enter");
    await see("Last review", ".panel h2");
    await keys("k");
    await see("Do fix.", ".panel");
    await keys("[");
    await see("fix is done", ".pane");
    const link = `${origin}/runs/${runId}?step=1.fix&pane=verdict`;
    expect(page.url()).toBe(link);
    await keys("2");
    await see("To planner", ".window");
    await page.goBack();
    await see("fix is done", ".pane");
    await page.goForward();
    await see("To planner", ".window");
    await keys("?");
    await see("Go to the inbox", "dialog");
    await keys("Escape", "g", "i");
    await see("Nothing waits for you");
    await keys("t");
    await page.reload();
    await see("Nothing waits for you");
    expect(await page.evaluate(() => getComputedStyle(document.documentElement).colorScheme)).toBe("dark");

    const tab = await context.newPage();
    await tab.setViewportSize({ width: 375, height: 700 });
    await tab.goto(`${link}&token=stale`);
    await tab.locator(".pane").getByText("fix is done").waitFor();
    expect(await tab.locator("main").evaluate((main) => main.scrollWidth)).toBe(375);
    await tab.close();

    const stranger = await browser.newPage();
    onTestFinished(() => stranger.close());
    await stranger.goto(link);
    await stranger.getByText("This page needs its token").waitFor();
    const authorization = `Bearer ${new URL(address).searchParams.get("token")}`;
    const tries = [{}, { authorization, origin: "https://site.example" }, { authorization }];
    const answers = await Promise.all(tries.map((headers) => send(address, "GET /api/runs", { headers })));
    expect(answers.map(({ status }) => status)).toEqual([401, 403, 200]);

    server.child.kill("SIGINT");
    expect(await server.done).toMatchObject({ code: 0, stdout: `${address}\n` });
    await see("server is gone");
    await see("Nothing waits for you");
  });
});
