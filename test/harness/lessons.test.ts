import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { openLessons } from "../../src/harness/lessons/lessons.ts";
import { saysTheSame } from "../../src/harness/lessons/sameness.ts";
import { expectNothingLinked, hostileText, skeletonOf, toHtml } from "../support/markdown.ts";
import { git, repository, scratch } from "../support/scratch.ts";

const place = ".flow/challenger/lessons";
const empty = "The parser crashes on empty input.";

function project(
  files = {},
  root = scratch(Object.fromEntries(Object.entries(files).map(([n, c]) => [`${place}/${n}`, c]))),
) {
  const folder = join(root, place);
  const warnings = [];
  const read = (name = "build.md") => readFileSync(join(folder, name), "utf8");
  const lessons = openLessons({ folder, boundary: root, warn: (message) => warnings.push(message) });
  const recall = (more) => lessons.recall({ runId: "now", step: "build", about: "Build it", exact: true, ...more });
  return {
    root,
    folder,
    warnings,
    recall,
    texts: async (more) => (await recall(more)).map(({ text }) => text),
    record: (runId, texts, more) =>
      lessons.record({
        runId,
        step: "build",
        about: "Build it",
        findings: [texts].flat().map((text) => ({ text, evidence: "seen" })),
        ...more,
      }),
    read,
    edit: (change, name = "build.md") => writeFileSync(join(folder, name), change(read(name))),
  };
}

const numbered = (count, from = 0) => Array.from({ length: count }, (_, at) => `Rule ${from + at} is broken.`);

describe("recording", () => {
  test("a lesson is one item with its evidence and a count of runs", async () => {
    const { record, recall, read } = project();
    await record("a", empty);
    await record("a", [empty, "Parser throws when the input is empty"]);
    await record("b", "Empty inputs crash the parser");
    expect(await recall()).toEqual([{ step: "build", text: empty, evidence: "seen", count: 2 }]);
    expect(read()).toMatch(
      /^# Lessons for `build`\n\n.+\n\n- The parser crashes on empty input\.\n {2}- Evidence: seen\n {2}- Task: Build it\n {2}- Found in 2 runs, last on [\d-]{10} <!--.+-->\n$/,
    );
  });

  test("a repeat changes no byte, even after other runs", async () => {
    const { record, read } = project();
    await record("a", numbered(25));
    await record("b", numbered(2));
    const before = read();
    await record("a", numbered(25));
    expect(read()).toBe(before);
  });

  test("nothing is written or recalled until something is found", async () => {
    const { record, recall, root } = project();
    await record("a", [" "]);
    expect([await recall(), readdirSync(root)]).toEqual([[], []]);
  });

  test("git sees the lessons and nothing else", async () => {
    const { record, root } = project({}, repository({}));
    await record("a", empty);
    expect(git(root, "status", "--porcelain", "-uall")).toBe(`?? ${place}/build.md\n`);
  });

  test("runs in one process take turns", async () => {
    const { record, recall } = project();
    await Promise.all(["a", "b", "c", "a"].map((run) => record(run, [empty, `Only run ${run}x saw this.`])));
    expect((await recall()).map(({ count }) => count)).toEqual([3, 1, 1, 1]);
  });

  test.each([
    [empty, "When given an empty input, the parser throws an exception"],
    ["parseDate does not validate the month", "The month is never checked in parse_date"],
    ["Tests for the error path are missing", "No test for the error path"],
    ["Empty strings are not handled by slugify", "slugify() doesn't handle an empty string"],
    ["The lock is not released on timeout", "On a timeout the function fails to release its lock"],
    ["解析器在空输入时崩溃", "输入为空时，解析器会崩溃"],
  ])("merges %j with %j", (a, b) => expect([saysTheSame(a, b), saysTheSame(b, a)]).toEqual([true, true]));

  test.each([
    [empty, "The parser crashes on large input."],
    [empty, "The parser crashes on input."],
    [
      "The login endpoint accepts an email address with two dots in a row",
      "The signup endpoint accepts an email address with two dots in a row",
    ],
    ["The cache of user sessions is cleared on logout", "The cache of user sessions is not cleared on logout"],
    ["Returns 200 instead of 404", "Returns 404 instead of 200"],
    ["The file is closed before the lock is released", "The lock is released before the file is closed"],
    ["Converts Celsius to Fahrenheit wrongly", "Converts Fahrenheit to Celsius wrongly"],
    ["The bound uses < on the last index", "The bound uses <= on the last index"],
    ["The retry loop in the upload client gives 1", "The retry loop in the upload client gives -1"],
    ["Step 1 has no check", "Step 2 has no check"],
    ["Option a is ignored", "Option b is ignored"],
    ["src/a.ts has no tests", "src/b.ts has no tests"],
    ["The client trusts the server", "The server trusts the client"],
    ["客户端信任服务器", "服务器信任客户端"],
    ["登录接口没有校验邮箱", "注册接口没有校验邮箱"],
  ])("keeps %j apart from %j", (a, b) => expect([saysTheSame(a, b), saysTheSame(b, a)]).toEqual([false, false]));

  test("a model's text stays text, and forges no item", async () => {
    const { record, read, recall } = project();
    let runs = 0;
    const skeleton = async (text, evidence, about) => {
      const step = `s${runs++}`;
      await record("a", [], { step, about, findings: [{ text, evidence }] });
      expect((await recall({ step, about: "" })).filter((lesson) => lesson.step === step)).toMatchObject([
        { count: 1 },
      ]);
      const html = toHtml(read(`${step}.md`));
      expectNothingLinked(html);
      return skeletonOf(html).map((tag) => tag.replace(/<!--.*/, "comment"));
    };
    const plain = await skeleton("a", "b", "c");
    const said = hostileText.filter((text) => text.trim() !== "");
    const property = fc.asyncProperty(said, said, said, async (...texts) => {
      expect(await skeleton(...texts)).toEqual(plain);
    });
    await fc.assert(property, { seed: 5, numRuns: 30 });
  });
});

describe("bounds", () => {
  test("a full file drops the least found and oldest, never a person's own", async () => {
    const { record, read, edit } = project({ "build.md": "- Mine.\n" });
    await record("a", numbered(20));
    await record("b", numbered(1));
    edit((text) => text.replace("Rule 1 is broken.", "Rule 1 matters."));
    await record("c", numbered(3, 20));
    const left = read().match(/(?<=^- ).*/gm);
    expect(left).toEqual(["Mine.", "Rule 0 is broken.", "Rule 1 matters.", ...numbered(19, 4)]);
  });

  test("a lesson that has not been found for long gives way", async () => {
    const lessons = project();
    await lessons.record("a", empty);
    await lessons.record("b", empty);
    lessons.edit((text) => text.replace(/last on \S+/, "last on 2001-01-01"));
    await lessons.record("c", numbered(19));
    await lessons.record("d", numbered(1, 19));
    expect(lessons.read()).not.toContain(empty);
  });

  test("files do not pile up, and those with a person's notes stay", async () => {
    const lessons = project();
    for (const step of ["noted", "often", "once"]) await lessons.record("a", empty, { step });
    await lessons.record("b", empty, { step: "often" });
    lessons.edit((text) => `${text}\nAsk about this.\n`, "noted.md");
    for (let at = 0; at < 55; at++) writeFileSync(join(lessons.folder, `copy-${at}.md`), lessons.read("once.md"));
    await lessons.record("c", empty, { step: "new" });
    expect(readdirSync(lessons.folder)).toHaveLength(51);
    expect(readdirSync(lessons.folder)).toEqual(expect.arrayContaining(["noted.md", "often.md", "new.md"]));
  });

  test("what is recalled is few and short", async () => {
    const { recall } = project({
      "build.md": numbered(30)
        .map((text) => `- ${text}${" long".repeat(900)}\n`)
        .join(""),
    });
    expect((await recall()).map(({ text }) => text.length)).toEqual(Array(8).fill(800));
  });
});

describe("editing by hand", () => {
  const written =
    "# Mine\n\nA note.\n\n* Check the time zone\n  of every date.\n    * It broke in May.\n\n```\n- not a lesson\n```\n\n<!--\n- nor this\n-->\n## More\n1. Try a huge file.";

  test.each([
    ["as it is", written],
    ["with a byte-order mark and CRLF", `\ufeff${written.replaceAll("\n", "\r\n")}`],
  ])("a person's file survives and is recalled, %s", async (_, content) => {
    const { record, recall, read } = project({ "build.md": content });
    await record("a", empty);
    expect(read().startsWith(content)).toBe(true);
    expect(new Set(read().match(/\r?\n/g)).size).toBe(1);
    expect(await recall()).toEqual([
      { step: "build", text: "Check the time zone of every date.", evidence: "It broke in May.", count: 0 },
      { step: "build", text: "Try a huge file.", evidence: "", count: 0 },
      { step: "build", text: empty, evidence: "seen", count: 1 },
    ]);
  });

  test("a finding counts for the person's bullet that says it", async () => {
    const { record, recall } = project({ "build.md": "10. Empty input crashes the parser" });
    await record("a", empty);
    await record("a", empty);
    expect(await recall({ runId: "a" })).toMatchObject([{ text: "Empty input crashes the parser", count: 1 }]);
  });

  test("a reworded lesson keeps its new words and goes on counting", async () => {
    const lessons = project();
    await lessons.record("a", empty);
    lessons.edit((text) => text.replace(empty, "Feed it nothing."));
    await lessons.record("b", empty);
    expect(await lessons.recall()).toMatchObject([{ text: "Feed it nothing.", count: 2 }]);
  });

  test.each([
    ["whole", /^- Rule 0.*\n( .*\n)*/m, 1],
    ["by its first line", /^- Rule 0.*\n/m, 1],
    ["by its first line, below another", /^- Rule 1.*\n/m, 0],
  ])("an item that is deleted %s is gone", async (_, item, left) => {
    const lessons = project();
    await lessons.record("a", numbered(2));
    lessons.edit((text) => text.replace(item, ""));
    expect(await lessons.texts()).toEqual(numbered(1, left));
  });

  test("a merge conflict loses no lesson and no count", async () => {
    const lessons = project();
    await lessons.record("a", empty);
    lessons.edit((text) =>
      text.replace(/ {2}- Found.*\n/, (line) => `<<<<<<< HEAD\n${line}- Ours.\n=======\n- Theirs.\n>>>>>>> other\n`),
    );
    await lessons.record("b", empty);
    expect((await lessons.recall()).map(({ text, count }) => `${text} ${count}`)).toEqual([
      "Ours. 0",
      "Theirs. 0",
      `${empty} 2`,
    ]);
    expect(lessons.read().match(/^[<=>]{7}/gm)).toHaveLength(3);
  });

  test.each(["```\nopen", "<!-- open"])("a new item does not vanish into %j", async (content) => {
    const { record, recall, read } = project({ "build.md": content });
    await record("a", empty);
    await record("b", empty);
    expect([await recall(), read()]).toMatchObject([[{ count: 2 }], expect.stringContaining(content)]);
  });

  test.each([
    ["UTF-16", Buffer.from("- Mine\n", "utf16le")],
    ["Latin-1", Buffer.from("- café\n", "latin1")],
    ["huge", Buffer.alloc(300_000, "- a\n")],
  ])("a %s file is left alone, with one warning", async (_, content) => {
    const { record, texts, folder, warnings } = project({ "build.md": content, "other.md": "- Build it twice.\n" });
    await record("a", empty);
    expect(await texts()).toEqual(["Build it twice."]);
    expect(readFileSync(join(folder, "build.md")).equals(content)).toBe(true);
    expect(warnings).toEqual([expect.stringContaining("build.md")]);
  });
});

describe("paths", () => {
  test("every step id gets a file of its own in the folder", async () => {
    const steps = [
      "build",
      "Build",
      "../../x",
      "/tmp/x",
      "a/b",
      "a\0b",
      "..",
      ".git",
      "con",
      "é",
      "e\u0301",
      "设计",
      "字".repeat(80),
      "",
    ];
    const { record, recall, folder, root } = project();
    for (const [at, step] of steps.entries()) await record("a", numbered(1, at), { step });
    for (const [at, step] of steps.entries())
      expect((await recall({ step }))[0]).toMatchObject({ step, text: numbered(1, at)[0] });
    expect(new Set(readdirSync(folder).map((name) => name.toLowerCase().normalize())).size).toBe(steps.length);
    expect(readdirSync(folder)).toEqual(expect.arrayContaining(["build.md", "设计.md"]));
    expect(readdirSync(root)).toEqual([".flow"]);
  });

  test("a file that a person named with capitals is that step's", async () => {
    const { record, folder } = project({ "Build.md": "- Mine.\n" });
    await record("a", empty, { step: "Build" });
    await record("a", empty, { step: "build" });
    expect(readdirSync(folder)).toEqual(["Build.md", expect.stringMatching(/^build~\w{8}\.md$/)]);
  });

  test.each([".flow", place, `${place}/build.md`, ".flow/challenger/.lock"])(
    "a link at %s leads nowhere outside",
    async (path) => {
      const kept = { "build.md": "- Secret.\n", "challenger/lessons/build.md": "- Secret.\n" };
      const outside = scratch(kept);
      const { root, record, texts, warnings } = project();
      mkdirSync(join(root, path, ".."), { recursive: true });
      symlinkSync(path.endsWith(".md") ? join(outside, "build.md") : outside, join(root, path));
      await record("a", empty);
      expect(await texts()).toEqual([]);
      expect(readdirSync(outside, { recursive: true })).toHaveLength(4);
      for (const [name, content] of Object.entries(kept))
        expect(readFileSync(join(outside, name), "utf8")).toBe(content);
      expect(warnings[0]).toContain("A link leads out of the project");
    },
  );

  test("a second folder is read, never written, and its copies count once", async () => {
    const [first, root] = [project(), scratch()];
    await first.record("a", [empty, "Mind the gap."]);
    const before = first.read();
    const lessons = openLessons({ folder: join(root, place), alsoRead: first.folder, boundary: root });
    await lessons.record({ runId: "b", step: "build", about: "", findings: [{ text: empty, evidence: "" }] });
    expect(await lessons.recall({ runId: "c", step: "build", about: "", exact: true })).toHaveLength(2);
    expect(await lessons.recall({ runId: "c", step: "build", about: "parser", exact: true })).toContainEqual(
      expect.objectContaining({ text: empty, count: 2 }),
    );
    expect([first.read(), existsSync(join(root, place, "build.md"))]).toEqual([before, true]);
  });
});

describe("recalling", () => {
  const history = {
    "Fix the date parser so that it accepts ISO week dates": "Week 53 is rejected in long years.",
    "Add pagination to the listOrders endpoint": "The last page repeats a row.",
    "Make retry_with_backoff honour the Retry-After header": "A date in the header is read as zero.",
    "Speed up src/image/thumbnail.ts": "Transparent pixels turn black.",
    修复用户登录时密码校验的问题: "空密码也能通过。",
    "Export invoices as CSV": "Commas in names are not quoted.",
    "Add a dark theme to the settings page": "Focus rings are invisible.",
    "Upgrade the database driver": "Pooled connections leak on error.",
    "Document the release process": "The tag is pushed before the build.",
    "Cache exchange rates for an hour": "A failed fetch is cached too.",
  };
  const learned = Object.values(history);
  async function seasoned(count = learned.length) {
    const lessons = project();
    for (const [at, [about, text]] of Object.entries(history).slice(0, count).entries())
      await lessons.record(`run${at}`, text, { step: `step-${at}`, about });
    return (about) => lessons.texts({ step: "other", about, exact: false });
  }

  test("a reworded goal finds its lesson first, and an unrelated one finds none", async () => {
    const textsFor = await seasoned();
    const reworded = [
      "Parsing of dates should work for ISO weeks too",
      "The list of orders needs to be paginated",
      "retryWithBackoff ignores what the server's headers say",
      "Thumbnails are slow to generate",
      "登录的时候要正确校验密码",
      "Let customers download a CSV file of their invoices. Write the download handler and wire it into the router.",
    ];
    for (const [at, about] of reworded.entries()) expect((await textsFor(about))[0], about).toBe(learned[at]);
    for (const about of [
      "Fix the failing tests in src/queue.ts",
      "Translate the onboarding emails into French",
      "给报表增加导出功能",
    ])
      expect(await textsFor(about), about).toEqual([]);
  });

  test("while lessons are few, up to three are given whatever the goal", async () => {
    const textsFor = await seasoned(5);
    expect(await textsFor("Translate the onboarding emails")).toHaveLength(3);
    expect((await textsFor("Thumbnails are slow"))[0]).toBe(learned[3]);
  });

  test("a flow's step gets its own file first, the most found at the top", async () => {
    const { record, texts } = project();
    await record("a", numbered(3), { about: "Something else" });
    await record("b", numbered(1), { about: "Something else" });
    await record("b", empty, { step: "other", about: "Write the parser" });
    expect(await texts({ about: "Write the parser" })).toEqual([
      "Rule 0 is broken.",
      "Rule 2 is broken.",
      "Rule 1 is broken.",
      empty,
    ]);
  });

  test("a run is not told what only it has found", async () => {
    const { record, texts } = project();
    await record("a", [empty, "Mind the gap."]);
    await record("b", empty);
    expect(await texts({ runId: "a" })).toEqual([empty]);
  });

  test("what steps with different ids found is one lesson", async () => {
    const { record, recall } = project();
    await record("a", empty, { step: "fix-parser" });
    await record("b", "Empty input crashes the parser", { step: "repair-parsing" });
    expect(await recall({ about: "parser", exact: false })).toMatchObject([{ count: 2 }]);
  });
});
