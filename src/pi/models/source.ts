import { calculateCost } from "@earendil-works/pi-ai";
import type { ModelRegistry } from "@earendil-works/pi-coding-agent";
import { UsageError } from "../../base/errors.ts";
import { describeModel } from "../../models/describe-model.ts";
import type { ModelSource } from "../../models/pool.ts";
import type { Model } from "../../models/types.ts";
import { type Loan, type PiModel, piAdapter } from "./adapter.ts";
import { toPiUsage } from "./messages.ts";

const secretName = /auth|key|token|secret|cookie/i;

async function keysOf(registry: ModelRegistry, model: PiModel): Promise<string[]> {
  const auth = await registry.getApiKeyAndHeaders(model);
  if (!auth.ok) return [];
  const named = Object.entries({ ...auth.headers, ...auth.env }).filter(([name]) => secretName.test(name));
  const values = [auth.apiKey, ...named.map(([, value]) => value?.replace(/^(Bearer|Basic) /i, ""))];
  return values.flatMap((value) => value || []);
}

/** One model of each provider whose key can be read without running a command or renewing a login. */
function withPlainKeys(registry: ModelRegistry): PiModel[] {
  const byProvider = new Map(registry.getAvailable().map((model) => [model.provider, model]));
  return [...byProvider.values()].filter(
    (model) =>
      !registry.isUsingOAuth(model) && registry.getProviderAuthStatus(model.provider).source !== "models_json_command",
  );
}

/** pi writes a price that it does not know as zero. */
const costOf = (model: PiModel): Model["cost"] =>
  model.cost.input + model.cost.output > 0 ? (usage) => calculateCost(model, toPiUsage(usage)).total : () => null;

async function limitsOf({ id, contextWindow, maxTokens }: PiModel): Promise<Omit<Model, "name" | "id" | "adapter">> {
  const limits = { contextTokens: contextWindow || undefined };
  const usual = await describeModel(id, { outputTokens: maxTokens || undefined }, { price: undefined, limits });
  return { ...usual, maxOutputTokens: Math.min(usual.maxOutputTokens, maxTokens || Infinity) };
}

/** Every model that pi can call, with `current` as the default. */
export async function piModels(loan: Loan, current: PiModel): Promise<ModelSource> {
  const { registry } = loan;
  const keys = new Set<string>();
  const learnKeys = async (model: PiModel) => {
    for (const key of await keysOf(registry, model)) keys.add(key);
    return [...keys];
  };
  await Promise.all([current, ...withPlainKeys(registry)].map(learnKeys));

  return {
    defaultModel: `${current.provider}/${current.id}`,
    secrets: () => [...keys],
    async find(provider, id) {
      // pi can run a model that its registry does not list, when the command line names one.
      const model = provider === current.provider && id === current.id ? current : registry.find(provider, id);
      if (!model) {
        throw new UsageError("unknown_model", `pi has no model "${provider}/${id}". \`pi --list-models\` shows them.`);
      }
      if (model !== current && !registry.hasConfiguredAuth(model)) {
        throw new UsageError("missing_key", `pi has no credentials for "${provider}/${id}". Add them with /login.`);
      }
      // A login is renewed while a run goes on, so the keys are read again for each error that could hold one.
      const adapter = piAdapter(loan, model, () => learnKeys(model));
      return { adapter, ...(await limitsOf(model)), cost: costOf(model) };
    },
  };
}
