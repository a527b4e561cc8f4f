import { onTestFinished } from "vitest";
import { defineAgent, Vera } from "../../src/index.ts";
import { ScriptedModel, startProvider } from "../../src/testing/index.ts";
import { scratch } from "./scratch.ts";

export const role = (more = {}) => defineAgent({ name: "helper", instructions: "Help.", ...more });

export const agentFile = (frontMatter, body = "Do your part.") => `---\n${frontMatter}\n---\n${body}\n`;

export const toolNames = (request) => request.tools.map(({ name }) => name);

/** A runtime in a scratch workspace and home, on a scripted model. `again` makes another, as a later process would. */
export async function embedded(script, { files, workspace = scratch(files), home = scratch(), ...options } = {}) {
  const model = new ScriptedModel(script);
  const env = { PATH: process.env.PATH, HOME: home };
  const again = (more) => Vera.create({ workspace, env, adapter: model, sandbox: "off", ...options, ...more });
  return { vera: await again(), again, model, requests: model.requests, workspace, env };
}

/** The same over HTTP, against the strict provider. Scripts are keyed by model: `main` by default. */
export async function served(api, script, { files, provider: providerOptions, config, ...options } = {}) {
  const provider = await startProvider({ script, ...providerOptions });
  onTestFinished(() => provider.close());
  const settings = { providers: { mock: provider.config(api, { apiKeyEnv: "KEY" }) }, model: "mock/main", ...config };
  const workspace = scratch(files);
  const env = { PATH: process.env.PATH, HOME: scratch(), KEY: "a-key-for-tests" };
  const again = () => Vera.create({ workspace, env, config: settings, sandbox: "off", ...options });
  return { vera: await again(), again, provider, requests: provider.requests, workspace, env };
}
