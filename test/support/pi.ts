import { apiKey } from "./cli.ts";

const piApis = {
  anthropic: "anthropic-messages",
  "openai-responses": "openai-responses",
  "openai-chat": "openai-completions",
};

/** An entry for `providers` in pi's models.json. `models` are ids, or entries in pi's form. */
export const piProvider = (provider, api, models, key = apiKey) => ({
  api: piApis[api],
  baseUrl: provider.config(api).baseUrl,
  apiKey: key,
  models: models.map((model) => (typeof model === "string" ? { id: model } : model)),
});
