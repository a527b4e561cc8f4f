import type { ContextManager, TracerProvider } from "@opentelemetry/api";

export interface TraceOptions {
  env: NodeJS.ProcessEnv;
  redact(text: string): string;
  warn(text: string): void;
  /** For a turn that is a run of its own: its agent. */
  agent?: string | undefined;
}

/** What the application has registered with its copy of `@opentelemetry/api`. */
export interface Registry {
  trace?: TracerProvider;
  context?: ContextManager;
}
