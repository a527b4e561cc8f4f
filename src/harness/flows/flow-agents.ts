import { join } from "node:path";
import { didYouMean } from "../../base/spelling.ts";
import type { AgentDefinition } from "../../catalog/agent-definition.ts";
import { readAgentFile } from "../../catalog/agent-file.ts";
import { listFolder } from "../../catalog/discovery.ts";
import { readFrontMatter, scalarOf } from "../../catalog/front-matter.ts";
import { type Mention, quote, type Reading } from "./reading.ts";

/**
 * A flow's agent as a catalog file, line for line. Its folder names it, and its `name` is a title in any language.
 * It needs no front matter, and `claude-code` stands for the default model.
 */
function inCatalogDialect(text: string): string {
  const { fields } = readFrontMatter(text);
  if (!fields) return `---\n---\n${text}`;
  const lines = text.split("\n");
  for (const field of fields)
    if (field.key === "name" || (field.key === "model" && /^claude-code$/i.test(scalarOf(field))))
      lines[field.line - 1] = "";
  return lines.join("\n");
}

function readOwnAgent(reading: Reading, folder: string, mention: Mention): AgentDefinition | undefined {
  const file = join(folder, "agents", mention.name, "main.md");
  const text = reading.text(file, mention, `the agent's file, ${file},`);
  if (text === undefined) return undefined;
  const { value, remarks } = readAgentFile(inCatalogDialect(text), mention.name);
  reading.remarks(file, remarks);
  return value?.definition;
}

/** The agents that are named. The flow's own wins even if it is broken: another must not work in its place. */
export function readAgents(
  reading: Reading,
  folder: string,
  mentions: readonly Mention[],
  catalog: readonly AgentDefinition[],
): AgentDefinition[] {
  const own = listFolder(join(folder, "agents")).entries;
  const agents = new Map<string, AgentDefinition | undefined>();
  for (const mention of mentions) {
    const { name } = mention;
    if (agents.has(name)) continue;
    const listed = catalog.find((agent) => agent.name === name);
    if (own.includes(name)) agents.set(name, readOwnAgent(reading, folder, mention));
    else if (listed) agents.set(name, listed);
    else {
      const hint = didYouMean(name, new Set([...own, ...catalog.map((agent) => agent.name)]), "agents");
      reading.mistake(mention, `there is no agent ${quote(name)}. ${hint} Define one in agents/<id>/main.md.`);
    }
  }
  return [...agents.values()].filter((agent) => agent !== undefined);
}

/** The Challenger reviews every step. As one of a step's agents it would review its own work. */
export function withoutChallenger(reading: Reading, mentions: readonly Mention[]): Mention[] {
  return mentions.filter((mention) => {
    if (!/^(challenger|挑战者)$/i.test(mention.name)) return true;
    reading.warn(mention, `${quote(mention.name)} is left out of this step's work: the Challenger reviews every step`);
    return false;
  });
}
