export { type Crash, type CrashScenario, crashSweep } from "./crash-sweep.ts";
export { type Provider, type ProviderOptions, startProvider } from "./provider/index.ts";
export type { BilledUsage, ProviderRequest, Rejection } from "./provider/service.ts";
export type {
  AgentScript,
  Fault,
  Responder,
  Script,
  ScriptEntry,
  ScriptedCall,
  ScriptedReply,
  SeenRequest,
} from "./script.ts";
export { byTurn, faults } from "./script.ts";
export { ScriptedModel, type ScriptedModelOptions } from "./scripted-model.ts";
