import { mkdirSync } from "node:fs";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { UsageError } from "../../src/base/errors.ts";
import { parseJson } from "../../src/catalog/config-json.ts";
import { validateConfig } from "../../src/catalog/config-validation.ts";
import { setUp } from "./project.ts";

async function messageFor(project) {
  const { load, file } = setUp({ project });
  const error = await load().catch((thrown) => thrown);
  expect(error).toBeInstanceOf(UsageError);
  return error.message.replaceAll(file, "FILE");
}

test.each([
  ["a byte-order mark", '\uFEFF{ "deny": ["a"] }', ["a"]],
  ["CRLF", '{\r\n  "deny": ["a"]\r\n}\r\n', ["a"]],
  ["comments", '// why\n{ /* note */ "deny": ["http://a /* b */"] } // end', ["http://a /* b */"]],
  ["trailing commas", '{ "deny": ["a",], }', ["a"]],
  ["nothing", "", []],
  ["only a comment", "\uFEFF // later\r\n", []],
])("a file with %s loads", async (_name, project, deny) => {
  expect((await setUp({ project }).load()).config.deny).toEqual(deny);
});

test.each([
  ["a missing comma", '{\r\n  "deny": []\r\n  "allow": []\r\n}', "FILE:3:3: not valid JSON: look for a missing comma"],
  ["single quotes", "{ 'deny': [] }", "FILE:1:3: not valid JSON: use straight double quotes"],
  ["curly quotes", "{ “deny”: [] }", "use straight double quotes"],
  ["a no-break space", '{\u00a0"deny": [] }', "no-break space"],
  ["a no-break space in a rule", { deny: ["git\u00a0push *"] }, "deny[0]: holds a no-break or zero-width space"],
  ["a Markdown fence", "```json\n{}\n```", "remove the Markdown fence"],
  ["an unquoted key", "{ deny: [] }", "need double quotes"],
  ["a # comment", "# note\n{}", "a comment starts with //"],
  ["an open bracket", '{\n  "deny": []\n', "the file ends early"],
  ["an open list", '{ "deny": ["a",', "the file ends early"],
  ["an open string", '{ "deny": ["a', "the file ends early"],
  ["UTF-16", Buffer.from("\uFEFF{}", "utf16le"), "UTF-16"],
  ["UTF-16 with no mark", Buffer.from("{}", "utf16le"), "UTF-16"],
  ["Latin-1", Buffer.from('{ "deny": ["é"] }', "latin1"), "save it as UTF-8"],
  ["a duplicate key", '{ "deny": ["a"],\n"deny": [] }', "FILE:2:1: deny: is also set on line 1"],
  ["__proto__", '{ "models": { "__proto__": { "model": "a/b" } } }', "models.__proto__: cannot be used as a key"],
  ["more than 1 MB", " ".repeat(1024 * 1024 + 1), "FILE: is larger than 1 MB"],
  ["deep nesting", "[".repeat(20_000), "is nested too deeply"],
  ["a list at the top", "[]", "FILE: must be an object"],
  ["null", "null", "FILE: must be an object"],
  ["an infinite limit", '{ "budget": { "usd": 1e999 } }', "budget.usd: must be a number"],
  ["a misspelt key", { modle: "a" }, 'modle: unknown key; did you mean "model"?'],
  ["a key in another case", { providers: { a: { base_url: "" } } }, 'did you mean "baseUrl"?'],
  [
    "a key like no other",
    { budget: { dollars: 1 } },
    "budget.dollars: unknown key; the keys here are usd, tokens, minutes",
  ],
  ["a fault in the sandbox", { sandbox: { netwrok: true } }, 'sandbox.netwrok: unknown key; did you mean "network"?'],
  ["a sandbox of false", { sandbox: false }, 'sandbox: must be "off" or an object'],
  ["a variable in a path", { sandbox: { read: ["$HOME/a"] } }, 'sandbox.read[0]: only "~/" is expanded'],
  ["a fault in a server", { mcpServers: { a: { url: "ftp://a" } } }, "mcpServers.a.url: must be an address"],
  ["a bare host", { providers: { a: { baseUrl: "localhost:8080" } } }, "must be an address that starts with http"],
  [
    "a price for a bare name",
    { prices: { qwen: { input: 1, output: 1 } } },
    'prices.qwen: must have the form "provider/id"',
  ],
  ["half a price", { prices: { "a/b": { input: 1 } } }, 'prices["a/b"].output: is missing'],
  ["a quoted number", { budget: { usd: "5" } }, "budget.usd: must be a number, without quotes"],
  ["a blank check", { checks: [" "] }, "checks[0]: must not be empty"],
  ["an escape in a key", { "\u001b[2J\u009b\u202e": 1 }, '["\\u001b[2J\\u009b\\u202e"]: unknown key'],
  ["a flood of faults", { deny: Array(100).fill(1) }, "FILE: and 70 more problems"],
])("%s gets a message that names the cause", async (_name, project, message) => {
  expect(await messageFor(project)).toContain(message);
});

test("a folder in the place of the file is refused", async () => {
  const { load, file } = setUp();
  mkdirSync(file, { recursive: true });
  await expect(load()).rejects.toThrow("is not a regular file");
});

test("the problems of all layers come at once", async () => {
  const { load, file, homeFile } = setUp({
    home: '{ "deny": "a" }',
    project: '{\n"check": [],\n"posture": "yolo",\n"alow": []\n}',
  });
  const error = await load({ overrides: { budget: { usd: -1, minutes: Number.NaN } } }).catch((thrown) => thrown);
  expect(error.message.split("\n")).toEqual([
    `${homeFile}:1:3: deny: must be a list in [ ]`,
    `${file}:2:1: check: unknown key; did you mean "checks"?`,
    `${file}:3:1: posture: must be one of readonly, ask, auto, full_access`,
    `${file}:4:1: alow: unknown key; did you mean "allow"?`,
    "flags or config option: budget.usd: must be more than 0",
    "flags or config option: budget.minutes: must be a number",
  ]);
});

test.each(["sk-made-up-0123", `gsk_${"a1".repeat(20)}`, `AIza${"Made_Up0".repeat(4)}`])(
  "the key %s is never echoed",
  async (key) => {
    const messages = await Promise.all([
      messageFor({ providers: { a: { apiKeyEnv: key } } }),
      messageFor({ providers: { a: { apiKey: key } } }),
      messageFor(`{ "providers": { "a": { "apiKeyEnv": ${key} } } }`),
    ]);
    expect(messages[0]).toContain("providers.a.apiKeyEnv: must be the name of an environment variable");
    expect(messages[1]).toContain('"apiKeyEnv"');
    expect(messages.join()).not.toContain(key.slice(0, 6));
  },
);

test("__proto__ in the overrides grants nothing", async () => {
  const { load } = setUp();
  const overrides = JSON.parse('{ "__proto__": { "posture": "full_access" } }');
  await expect(load({ overrides })).rejects.toThrow("__proto__: unknown key");
  expect({}.posture).toBeUndefined();
});

test("plain JSON parses as JSON.parse reads it", async () => {
  const agrees = (text) => {
    fc.pre(!text.includes("__proto__"));
    expect(parseJson(text)).toMatchObject({ problems: [] });
    expect(parseJson(text).value).toEqual(JSON.parse(text));
  };
  await fc.assert(fc.property(fc.json({ maxDepth: 5, stringUnit: "binary" }), agrees), { seed: 1, numRuns: 300 });
});

test("a file that is cut off anywhere is refused", () => {
  const whole = '{ "deny": ["a", "b"], /* note */ "budget": { "usd": 15 }, "sandbox": { "network": false } }';
  for (let length = 1; length < whole.length; length++) {
    expect(parseJson(whole.slice(0, length)).problems, whole.slice(0, length)).toHaveLength(1);
  }
});

test("a damaged file gives settings or placed problems, and never a crash", async () => {
  const clean = '{\n "deny": ["a\\n\\u00e9"], // note\n "budget": { "usd": -1.5e2 }, "sandbox": { "network": true } }';
  const survives = (start, length, insert) => {
    const { value, problems } = parseJson(clean.slice(0, start) + insert + clean.slice(start + length));
    const result = value === undefined ? { problems } : validateConfig(value);
    expect(result.settings === undefined).toBe(result.problems.length > 0);
    for (const { at } of problems) expect(at.line).toBeGreaterThan(0);
  };
  const place = fc.nat(clean.length);
  await fc.assert(fc.property(place, place, fc.string({ maxLength: 2 }), survives), { seed: 2, numRuns: 2000 });
});
