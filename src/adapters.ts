export { AiSdkAdapter } from "./models/ai-sdk/adapter.ts";
export { type AiSdkModel, type AnyAdapter, isAiSdkModel } from "./models/ai-sdk/detect.ts";
export type { AiSdkOptions } from "./models/ai-sdk/options.ts";
export type { AdapterOptions } from "./models/http-adapter.ts";
export { ModelError, type ModelErrorDetails, type ModelErrorKind } from "./models/model-error.ts";
export {
  AnthropicAdapter,
  DeepSeekAdapter,
  GeminiAdapter,
  OllamaAdapter,
  OpenAIAdapter,
  OpenAIChatAdapter,
  OpenRouterAdapter,
} from "./models/provider-adapters.ts";
export type {
  AssistantMessage,
  CallOptions,
  Delta,
  Effort,
  JsonSchema,
  Message,
  ModelAdapter,
  ModelReply,
  ModelRequest,
  ToolCall,
  ToolMessage,
  ToolSpec,
  Usage,
  UserMessage,
} from "./models/types.ts";
