import { type AdapterOptions, HttpAdapter } from "./http-adapter.ts";
import { customPreset, presetNamed, presets } from "./presets.ts";

/** Anthropic's Messages API. Reads `ANTHROPIC_API_KEY` or `ANTHROPIC_AUTH_TOKEN`, and `ANTHROPIC_BASE_URL`. */
export class AnthropicAdapter extends HttpAdapter {
  constructor(options: AdapterOptions = {}) {
    super(presets.anthropic, options);
  }
}

/** OpenAI's Responses API. Reads `OPENAI_API_KEY`, `OPENAI_BASE_URL`, `OPENAI_ORG_ID` and `OPENAI_PROJECT_ID`. */
export class OpenAIAdapter extends HttpAdapter {
  constructor(options: AdapterOptions = {}) {
    super(presets.openai, options);
  }
}

/**
 * Chat Completions. With a `baseUrl` it serves any compatible server, such as llama.cpp or vLLM, and sends only the
 * `apiKey` that it is given. Without one it calls OpenAI. A built-in `provider` name selects that provider's preset.
 */
export class OpenAIChatAdapter extends HttpAdapter {
  constructor(options: AdapterOptions = {}) {
    const unnamed = options.baseUrl ? customPreset("local", "openai-chat", options.baseUrl) : presets.openai;
    super({ ...(presetNamed(options.provider) ?? unnamed), api: "openai-chat" }, options);
  }
}

/** DeepSeek. Reads `DEEPSEEK_API_KEY`. */
export class DeepSeekAdapter extends HttpAdapter {
  constructor(options: AdapterOptions = {}) {
    super(presets.deepseek, options);
  }
}

/** Gemini, through its Chat Completions endpoint. Reads `GOOGLE_API_KEY`, else `GEMINI_API_KEY`. */
export class GeminiAdapter extends HttpAdapter {
  constructor(options: AdapterOptions = {}) {
    super(presets.gemini, options);
  }
}

/** OpenRouter. Reads `OPENROUTER_API_KEY`. */
export class OpenRouterAdapter extends HttpAdapter {
  constructor(options: AdapterOptions = {}) {
    super(presets.openrouter, options);
  }
}

/** Ollama, on this machine unless `baseUrl` says otherwise. It has no default model and needs no key. */
export class OllamaAdapter extends HttpAdapter {
  constructor(options: AdapterOptions = {}) {
    super(presets.ollama, options);
  }
}
