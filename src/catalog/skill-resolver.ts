export const domains = ["code", "chat", "search", "writing", "analysis", "other"] as const;
export type Domain = (typeof domains)[number];

/** What a prompt asks for. */
export interface Intent {
  domain: Domain;
  /** 0 is small talk or a short question, 1 a single task, 2 several steps, and 3 a large piece of work. */
  level: 0 | 1 | 2 | 3;
  needsTools: boolean;
}

export type Trigger =
  | { type: "always" }
  | { type: "domain"; domains: readonly Domain[] }
  | { type: "level"; minLevel: number }
  | { type: "needs_tools" };

/** Instructions for one kind of work, which enter a prompt only when that work comes up. */
export interface Skill {
  name: string;
  description: string;
  /** Any one of these activates it. */
  triggers: readonly Trigger[];
  body: string;
  /** It is never offered to a model. Its triggers still apply. */
  disableModelInvocation?: boolean;
  /** The tools that it expects. This grants none and takes none away. */
  tools?: readonly string[];
  /** The real path of the folder with its own files, if it has one. */
  folder?: string;
  file?: string;
  scope?: "project" | "home";
}

function fires(trigger: Trigger, intent: Intent): boolean {
  if (trigger.type === "domain") return trigger.domains.includes(intent.domain);
  if (trigger.type === "level") return intent.level >= trigger.minLevel;
  return trigger.type === "always" || (trigger.type === "needs_tools" && intent.needsTools);
}

/** Decides which skills a prompt gets in full, and which the model may load for itself. */
export class SkillResolver {
  readonly #skills = new Map<string, Skill>();

  constructor(skills: readonly Skill[] = []) {
    for (const skill of skills) this.register(skill);
  }

  /** Replaces any skill of the same name. */
  register(skill: Skill): void {
    this.#skills.set(skill.name, skill);
  }

  /** Both lists keep the order of registration. `needs_tools` is the spelling of skill files. */
  resolve(given: Intent | (Omit<Intent, "needsTools"> & { needs_tools: boolean })): {
    active: Skill[];
    offered: Skill[];
  } {
    const intent = "needsTools" in given ? given : { ...given, needsTools: given.needs_tools };
    const active: Skill[] = [];
    const offered: Skill[] = [];
    for (const skill of this.#skills.values()) {
      if (skill.triggers.some((trigger) => fires(trigger, intent))) active.push(skill);
      else if (!skill.disableModelInvocation) offered.push(skill);
    }
    return { active, offered };
  }
}

const anyWord = (words: string) => new RegExp(`\\b(?:${words.replaceAll(" ", "|")})(?:e?s|e?d|ing)?\\b`, "g");

/** In a tie, the first wins. */
const signs: [Domain, RegExp][] = [
  [
    "code",
    anyWord(
      "code bug fix debug refactor implement function method class module test compile build lint commit diff api endpoint script parser exception dependency dependencies migration typescript javascript python rust sql",
    ),
  ],
  ["analysis", anyWord("analy[sz]e analysis compare comparison evaluate assess explain why trend metric statistic")],
  ["search", anyWord("search find locate grep where research look\\sup look\\sfor")],
  [
    "writing",
    anyWord("write draft rewrite proofread translate summari[sz]e essay article blog email letter poem story prose"),
  ],
  ["chat", anyWord("hi hello hey thank goodbye bye joke how\\sare\\syou")],
];
const fileName = /\w\.(?:[cm]?[jt]sx?|py|rs|go|java|kt|rb|php|cs|cpp|[ch]|swift|sh|sql)\b|```/g;
const action = anyWord("run execute install edit create delete rename read open file folder directory repo repository");
const furtherStep = /\b(?:and|then|also|finally)\b|^ {0,8}(?:[-*]|\d{1,3}[.)]) /gm;
const largeWork = anyWord("architecture redesign migrate overhaul entire codebase end-to-end from\\sscratch");

/** People put the request before or after what they paste, so only this much of each end is read. */
const readAtEachEnd = 2000;

/** A guess from English keywords. It calls no model, and the same prompt always gives the same intent. */
export function classifyIntent(prompt: string): Intent {
  const isLong = prompt.length > 2 * readAtEachEnd;
  const text = (isLong ? `${prompt.slice(0, readAtEachEnd)}\n${prompt.slice(-readAtEachEnd)}` : prompt).toLowerCase();
  const count = (pattern: RegExp) => text.match(pattern)?.length ?? 0;

  let domain: Domain = "other";
  let best = 0;
  for (const [candidate, pattern] of signs) {
    const score = count(pattern) + (candidate === "code" ? count(fileName) : 0);
    if (score > best) [domain, best] = [candidate, score];
  }
  const needsTools = domain === "code" || domain === "search" || count(action) + count(fileName) > 0;
  const steps = 1 + count(furtherStep);
  if (!needsTools && (domain === "chat" || domain === "other") && text.length < 200)
    return { domain, level: 0, needsTools };
  if (steps > 4 || count(largeWork) > 0) return { domain, level: 3, needsTools };
  return { domain, level: steps > 1 || text.length > 500 ? 2 : 1, needsTools };
}
