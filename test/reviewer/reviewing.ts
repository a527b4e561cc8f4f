import { join } from "node:path";
import { onTestFinished } from "vitest";
import { startProvider } from "../../src/testing/index.ts";
import { apiKey, checkout, launch } from "../support/cli.ts";
import { git, repository, scratch, writeFiles } from "../support/scratch.ts";

export const numbered = (count) => Array.from({ length: count }, (_, index) => `line ${index + 1}\n`).join("");

export function commit(root, files) {
  writeFiles(root, files);
  git(root, "add", "-A");
  git(root, "commit", "-qm", "Change");
}

export const finding = (fields) => ({
  summary: "add subtracts its arguments",
  severity: "high",
  file: "add.js",
  line: 1,
  mechanism: "add(2, 3) gives -1",
  evidence: "a - b",
  ...fields,
});

export const found = (...findings) => ({ json: { findings } });
export const verdict = (refuted) => ({ json: { refuted, reasoning: "I read the code." } });

/** A repository with one uncommitted mistake. */
export function mistaken(files = {}) {
  const root = repository({ "add.js": "export const add = (a, b) => a + b;\n" });
  writeFiles(root, { "add.js": "export const add = (a, b) => a - b;\n", ...files });
  return root;
}

export const textOf = ({ body }) => JSON.stringify(body);

/** HTTP does not name the agent, so it is known by its instructions. */
export const roleOf = (request) =>
  /code change (?:for|by) (correctness|security|reproduction)/.exec(textOf(request))?.[1] ?? "refuter";

/**
 * The built reviewer, with a scratch home, a cleared environment and a strict loopback provider.
 * `roles` holds a reply, or a function that gives one, for each role. The others find nothing and refute nothing.
 */
export async function reviewer(roles = {}, options = {}) {
  const { cwd = mistaken(), api = "anthropic", model = "claude-sonnet-5-6", config, contextTokens } = options;
  const { command = [process.execPath, join(checkout, "dist/review.js")] } = options;
  function script(request) {
    const role = roleOf(request);
    const reply = roles[role] ?? (role === "refuter" ? verdict(false) : found());
    return typeof reply === "function" ? reply(request) : reply;
  }
  const provider = await startProvider({ script, apiKey, contextTokens });
  onTestFinished(() => provider.close());
  const providers = { mock: provider.config(api, { apiKeyEnv: "MOCK_KEY" }) };
  const HOME = scratch({ ".vera/config.json": JSON.stringify({ providers, model: `mock/${model}`, ...config }) });
  const env = { PATH: process.env.PATH, HOME, TMPDIR: scratch(), MOCK_KEY: apiKey };
  const start = (...args) => launch([...command, ...args], { cwd, env });
  return { cwd, env, provider, start, review: (...args) => start(...args).done };
}
