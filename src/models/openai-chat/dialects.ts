import { familyOf } from "../families.ts";
import type { ChatDialectName } from "../presets.ts";
import { anthropicSchemas, grammarSchemas, openaiSchemas, type SchemaDialect } from "../schema/dialects.ts";
import { type Effort, efforts } from "../types.ts";

/** How one server's Chat Completions differs from the others'. */
export interface ChatDialect {
  limitField: "max_tokens" | "max_completion_tokens";
  efforts: readonly Effort[];
  effortFields(effort: Effort): object;
  /** Calls are refused while the model reasons. */
  toolsNeedNoEffort?: boolean;
  /** Left out where the server can promise JSON but no schema. */
  schemas?: SchemaDialect | undefined;
  /** Elsewhere a response format may suppress calls, so it is sent only when there can be none. */
  formatWithTools?: boolean;
  /** Fields that every assistant message needs, for those that have none of their own. */
  assistantDefaults?: object;
  /** The same for the calls of a message that another provider made. */
  foreignCall?: object;
  /** Nothing is cached without Anthropic's marks. */
  cacheMarks?: boolean;
  joinUserMessages?: boolean;
}

const common: ChatDialect = {
  limitField: "max_tokens",
  efforts: ["none", "low", "medium", "high"],
  effortFields: (effort) => ({ reasoning_effort: effort }),
  schemas: grammarSchemas,
};

function openai(model: string): ChatDialect {
  const family = familyOf(model);
  return {
    ...common,
    limitField: "max_completion_tokens",
    efforts: family?.efforts ?? efforts,
    toolsNeedNoEffort: family && family.version >= 5.6,
    schemas: openaiSchemas,
    formatWithTools: true,
  };
}

export const chatDialects: Record<ChatDialectName, (model: string) => ChatDialect> = {
  openai,
  // A gateway in front of OpenAI passes its models' rules on.
  compatible: (model) => (/^(gpt-|o)\d/.test(model) ? openai(model) : { ...common, joinUserMessages: true }),
  ollama: () => common,
  deepseek: () => ({
    ...common,
    efforts: ["none", "low", "high", "max"],
    effortFields: (effort) =>
      effort === "none"
        ? { thinking: { type: "disabled" } }
        : { thinking: { type: "enabled" }, reasoning_effort: effort },
    schemas: undefined,
    assistantDefaults: { reasoning_content: "" },
  }),
  gemini: () => ({
    ...common,
    efforts: ["low", "medium", "high"],
    foreignCall: { extra_content: { google: { thought_signature: "skip_thought_signature_validator" } } },
  }),
  openrouter(model) {
    const family = familyOf(model);
    return {
      ...common,
      efforts: family?.efforts.length ? family.efforts : common.efforts,
      effortFields: (effort) => ({ reasoning: { effort } }),
      schemas: family ? { anthropic: anthropicSchemas, openai: openaiSchemas }[family.maker] : grammarSchemas,
      cacheMarks: model.includes("claude"),
    };
  },
};
