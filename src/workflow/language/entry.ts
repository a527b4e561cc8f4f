import type { AgentDefinition } from "../../catalog/agent-definition.ts";
import type { JsonSchema } from "../../models/types.ts";
import type { Compiled } from "../definition.ts";
import type { Mistake } from "./mistakes.ts";

/** Where workflows are looked for, and what they may name. */
export interface Surroundings {
  dir: string;
  env: NodeJS.ProcessEnv;
  /** False leaves out the project's workflows. */
  project?: boolean | undefined;
  agents: readonly AgentDefinition[];
  hasTool(name: string): boolean;
  /** The workflow is to run elsewhere, so a tool that is unknown here is no mistake. */
  mayHaveOthers?: boolean;
}

/** A workflow file, whether or not it can run. */
export interface Entry {
  name: string;
  file: string;
  scope: "project" | "home" | "file";
  description?: string | undefined;
  /** False too where the file is so broken that this cannot be told. */
  visible: boolean;
  inputs: Record<string, JsonSchema>;
  /** Its own, and then those of the workflows that it calls. */
  mistakes: Mistake[];
  /** Present exactly when there are no mistakes. */
  compiled?: Compiled;
}

export interface Folder {
  folder: string;
  scope: Entry["scope"];
  /** The project's root, which links must not lead out of. */
  boundary?: string | undefined;
  files: string[];
  /** Why it could not be listed. */
  problem?: string | undefined;
}

export const yamlEnding = /\.ya?ml$/i;
