export type { AgentScript, Fault, Responder, Script, ScriptEntry, ScriptedReply, SeenRequest } from "./script.ts";
export { byTurn, faults } from "./script.ts";
export { ScriptedModel, type ScriptedModelOptions } from "./scripted-model.ts";
