import { UsageError } from "../base/errors.ts";
import { toAdapter } from "./ai-sdk/adapter.ts";
import type { AnyAdapter } from "./ai-sdk/detect.ts";
import { describeModel } from "./describe-model.ts";
import { HttpAdapter } from "./http-adapter.ts";
import { customPreset, keysIn, type Preset, presetNamed, presets } from "./presets.ts";
import { givenTariff } from "./prices.ts";
import type { ModelSettings, ProviderSettings } from "./settings.ts";
import type { Effort, Model, ModelAdapter, Route } from "./types.ts";

interface Choice {
  provider: string;
  id: string;
  effort?: Effort | undefined;
}

/** The models and credentials of a program that Vera runs inside. They take the place of Vera's providers. */
export interface ModelSource {
  /** `provider/id`. */
  readonly defaultModel: string;
  /** Throws a `UsageError` for a model that it does not have, or has no credentials for. */
  find(provider: string, id: string): Promise<Omit<Model, "name" | "id" | "effort">>;
  /** The keys that it holds, to be kept out of journals, logs and commands. */
  secrets(): string[];
}

interface PoolOptions {
  env?: NodeJS.ProcessEnv;
  /** Serves every route, whichever provider a name mentions. */
  adapter?: AnyAdapter;
  source?: ModelSource;
}

const nameOf = ({ provider, id }: Choice) => `${provider}/${id}`;

function configuredProvider(name: string, { api, baseUrl, apiKeyEnv }: ProviderSettings): Preset {
  const preset = presetNamed(name) ?? (api && baseUrl ? customPreset(name, api, baseUrl) : undefined);
  if (!preset) {
    throw new UsageError("bad_provider", `providers.${name} needs both "api" and "baseUrl", since it is not built in.`);
  }
  return {
    ...preset,
    ...(api && { api }),
    ...(baseUrl && { baseUrl, baseUrlVariable: undefined }),
    ...(apiKeyEnv && { keyVariables: [apiKeyEnv], overridingKeyVariable: undefined, keyOptional: false }),
  };
}

/** Turns the names that people give to models into models that are ready to call. */
export class ModelPool {
  readonly #settings: ModelSettings;
  readonly #env: NodeJS.ProcessEnv;
  readonly #chosenAdapter: ModelAdapter | undefined;
  readonly #source: ModelSource | undefined;
  readonly #providers = new Map<string, Preset>(Object.entries(presets));
  readonly #models = new Map<string, Promise<Model>>();

  constructor(settings: ModelSettings, options: PoolOptions = {}) {
    if (options.adapter && options.source) {
      throw new UsageError("bad_option", "Models come from an adapter or from a source. Give only one of them.");
    }
    this.#source = options.source;
    this.#settings = settings;
    this.#env = options.env ?? process.env;
    this.#chosenAdapter = options.adapter && toAdapter(options.adapter, this.#env);
    for (const [name, provider] of Object.entries(settings.providers ?? {})) {
      this.#providers.set(name, configuredProvider(name, provider));
    }
  }

  /** The model with this pool name or `provider/id`, then its fallbacks. `effort` overrides that of each. */
  async route(name?: string, effort?: Effort): Promise<Route> {
    const [first, ...fallbacks] = name === undefined ? this.#defaultChoices() : this.#choices(name);
    const ready = async (choice: Choice) => ({ ...(await this.#model(choice)), effort: effort ?? choice.effort });
    return Promise.all([ready(first), ...fallbacks.map(ready)]);
  }

  /** Every provider key in reach, used or not. */
  secrets(): string[] {
    const providers = [...Object.values(presets), ...this.#providers.values()];
    const keys = providers.flatMap((provider) => keysIn(this.#env, provider)).map(({ key }) => key);
    return [...new Set([...keys, ...((this.#source ?? this.#chosenAdapter)?.secrets?.() ?? [])])];
  }

  #defaultChoices(): [Choice, ...Choice[]] {
    const model = this.#settings.model ?? this.#source?.defaultModel;
    const adapter = this.#chosenAdapter;
    if (adapter?.defaultModel) {
      const configured = adapter.defaultIsPreset && model ? this.#choices(model) : undefined;
      if (configured?.[0].provider === adapter.provider) return configured;
      return [{ provider: adapter.provider, id: adapter.defaultModel }];
    }
    if (model) return this.#choices(model);
    if (adapter) {
      throw new UsageError("no_model", `The ${adapter.provider} adapter has no default model. Give it a "model".`);
    }
    const candidates = [...this.#providers.values()].filter((provider) => provider.defaultModel);
    const found = candidates.find((provider) => keysIn(this.#env, provider).length > 0);
    if (found?.defaultModel) return [{ provider: found.name, id: found.defaultModel }];
    const variables = candidates.map((provider) => provider.keyVariables[0]).join(", ");
    throw new UsageError("no_model", `No model is set up. Set one of ${variables}, or name a "model" in the config.`);
  }

  /** Depth first, so a fallback's own fallbacks come before the next one. */
  #choices(name: string): [Choice, ...Choice[]] {
    const pool = new Map(Object.entries(this.#settings.models ?? {}));
    const choiceFor = (name: string): Choice => {
      const entry = pool.get(name);
      const [, provider, id] = /^([^/]+)\/(.+)$/.exec(entry?.model ?? name) ?? [];
      if (provider && id) return { provider, id, effort: entry?.effort };
      if (entry) throw new UsageError("bad_model", `models.${name}.model must be provider/id, not "${entry.model}".`);
      const known = pool.size > 0 ? `one of ${[...pool.keys()].join(", ")}` : `add it to "models" in the config`;
      throw new UsageError("unknown_model", `There is no model named "${name}". Use provider/id, or ${known}.`);
    };
    const names = new Set<string>();
    const visit = (name: string) => {
      if (names.has(name)) return;
      names.add(name);
      pool.get(name)?.fallback?.forEach(visit);
    };
    visit(name);
    const choices: [Choice, ...Choice[]] = [choiceFor(name)];
    for (const choice of [...names].map(choiceFor)) {
      if (!choices.some((earlier) => nameOf(earlier) === nameOf(choice))) choices.push(choice);
    }
    return choices;
  }

  #model(choice: Choice): Promise<Model> {
    const model = this.#models.get(nameOf(choice)) ?? this.#load(choice);
    this.#models.set(nameOf(choice), model);
    return model;
  }

  async #borrow(source: ModelSource, choice: Choice): Promise<Model> {
    const name = nameOf(choice);
    const { prices, limits } = this.#settings;
    const price = prices?.[name];
    const model = await source.find(choice.provider, choice.id);
    return { name, id: choice.id, ...model, ...limits?.[name], ...(price && givenTariff(price)) };
  }

  async #load(choice: Choice): Promise<Model> {
    if (this.#source) return this.#borrow(this.#source, choice);
    const adapter: ModelAdapter = this.#chosenAdapter ?? new HttpAdapter(this.#providerOf(choice), { env: this.#env });
    const { pricedAs } = adapter;
    if (adapter instanceof HttpAdapter && adapter.missingKey) throw new UsageError("missing_key", adapter.missingKey);
    const name = `${adapter.provider}/${choice.id}`;
    const { prices, limits } = this.#settings;
    const seller = this.#providers.get(adapter.provider) ?? { pricedAs };
    const description = await describeModel(choice.id, seller, {
      price: prices?.[name] ?? prices?.[nameOf(choice)],
      limits: limits?.[name] ?? limits?.[nameOf(choice)],
    });
    return { name, id: choice.id, adapter, ...description };
  }

  #providerOf(choice: Choice): Preset {
    const provider = this.#providers.get(choice.provider);
    if (provider) return provider;
    const known = [...this.#providers.keys()].join(", ");
    throw new UsageError(
      "unknown_provider",
      `"${nameOf(choice)}" names an unknown provider. Use one of ${known}, or add it to "providers" in the config.`,
    );
  }
}
