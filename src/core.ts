/** `vera/core`: the agent loop and everything under it. It reads no config, and needs nothing else of Vera. */

export type { Agent, Notice, RunContext } from "./agent/agent.ts";
export { Budget, defaultLimits, type Limits } from "./agent/budget.ts";
export { Conversation } from "./agent/conversation.ts";
export { judge } from "./agent/gate.ts";
export { runTurn, type Turn, type TurnError, type TurnResult } from "./agent/loop.ts";
export type { Output, Schema } from "./agent/output.ts";
export type { Decision, Policy, Posture } from "./agent/policy.ts";
export { type AgentResult, type PlainRunOptions, type RunError, runAgent } from "./agent/run-agent.ts";
export type { TotalUsage } from "./agent/spend.ts";
export { StorageError, UsageError, VeraError } from "./base/errors.ts";
export { type AttemptOptions, advance, type Program } from "./journal/attempt.ts";
export type { Clock } from "./journal/clock.ts";
export { FileStore, type FileStoreOptions } from "./journal/file-store.ts";
export { Journal, postAnswer } from "./journal/journal.ts";
export { MemoryStore } from "./journal/memory-store.ts";
export type { Answer, Ending, JournalRecord, Question, Stop, Wait } from "./journal/records.ts";
export type { Effect, Scope } from "./journal/scope.ts";
export type { Store, Writer } from "./journal/store.ts";
export { ModelError } from "./models/model-error.ts";
export { ModelPool } from "./models/pool.ts";
export type { ModelSettings } from "./models/settings.ts";
export type * from "./models/types.ts";
export { builtInTools } from "./tools/built-in.ts";
export { type Access, type Action, type Call, type Tool, ToolError, type ToolResult } from "./tools/tool.ts";
export { openSnapshots } from "./workspace/snapshots.ts";
export type * from "./workspace/types.ts";
export { openWorkspace } from "./workspace/workspace.ts";
