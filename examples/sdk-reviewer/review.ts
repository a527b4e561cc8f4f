import { type AgentDefinition, Vera } from "vera";
import { lenses, lensPrompt, refuter, refuterPrompt } from "./agents.ts";
import { type Cited, cite } from "./citation.ts";
import { merge, type Sighting } from "./merge.ts";
import { noUsage, Passes, type Settings } from "./passes.ts";
import type { Failure, JudgedFinding, Report } from "./report/report.ts";
import { count } from "./report/wording.ts";
import { Findings, Verdict } from "./schemas.ts";
import { halve, nearest, type Part, showPart, split } from "./split.ts";
import type { Target } from "./target/capture.ts";

interface Context extends Settings {
  target: Target;
  passes: Passes;
}

interface Seen extends Sighting {
  finding: Cited;
  /** What the lens was reading. Its refuter gets the same, and so finds it cached. */
  part: Part;
}

/** The diff takes at most this much of the window. The rest is for reading files, and for the reply. */
const windowShare = 0.4;
/** Past this, a part costs more a token with some providers, and gets less attention from every model. */
const maxPartTokens = 100_000;
/** On the low side for code. If it is still too high, the provider says so and the part is split again. */
const bytesPerToken = 3;

/** Runs the lenses over a target, merges what they find, and tries to refute each finding. */
export async function review(target: Target, settings: Settings): Promise<Report> {
  if (target.changes.length === 0) return reportOf(target, [], []);
  const { model, configFile, progress } = settings;
  const { workspace } = target;

  const vera = await Vera.create({ workspace, posture: "readonly", project: false, model, configFile });
  const { contextTokens } = await vera.agent(refuter).describe();
  const partBytes = Math.floor(Math.min(contextTokens * windowShare, maxPartTokens) * bytesPerToken);
  const parts = split(target.changes, partBytes);
  const context = { ...settings, target, passes: new Passes(vera, settings) };

  progress(`Reviewing ${count(target.changes.length, "file")}${parts.length > 1 ? ` in ${parts.length} parts` : ""}…`);
  const isWhole = parts.length === 1;
  const looks = parts.flatMap((part) => lenses.map((lens) => look(context, lens, part, isWhole)));
  const results = (await Promise.all(looks)).flat();
  const groups = merge(results.filter((result) => "finding" in result));
  // The parts of one file tend to fail alike.
  const lensFailures = distinct(results.filter((result) => "pass" in result));

  if (groups.length > 0) progress(`Trying to refute ${count(groups.length, "finding")}…`);
  const judged = (await Promise.all(groups.map((group) => judge(context, group)))).flat();
  const findings = judged.map(({ finding }) => finding);
  const failures = [...lensFailures, ...judged.flatMap(({ failure }) => failure ?? [])];
  return reportOf(target, findings, failures, context.passes);
}

const distinct = (failures: Failure[]) => [...new Map(failures.map((each) => [JSON.stringify(each), each])).values()];

/** One lens over one part, which is split again if the provider finds it too long. */
async function look(
  context: Context,
  agent: AgentDefinition,
  part: Part,
  isWhole: boolean,
): Promise<(Seen | Failure)[]> {
  const { passes, target, task } = context;
  const outcome = await passes.run({
    agent,
    prompt: lensPrompt(task, isWhole),
    shared: showPart(part),
    output: Findings,
  });
  if ("output" in outcome) {
    return Promise.all(
      outcome.output.findings.map(async (finding) => ({
        lens: agent.name,
        part,
        finding: await cite(finding, target),
      })),
    );
  }
  const smaller = outcome.problem.kind === "overflow" && halve(part);
  if (smaller) return (await Promise.all(smaller.map((part) => look(context, agent, part, false)))).flat();
  return [{ pass: agent.name, files: [...new Set(part.map(({ path }) => path))], ...outcome.problem }];
}

/**
 * Judges a group by its gravest wording. If that is refuted, those in other words get a hearing of their own, since
 * merging is a guess. A finding whose refutation fails is kept: nobody has shown it to be wrong.
 */
async function judge(
  context: Context,
  group: [Seen, ...Seen[]],
  part = group[0].part,
): Promise<{ finding: JudgedFinding; failure?: Failure }[]> {
  const [{ finding }] = group;
  const prompt = refuterPrompt(context.task, finding);
  const outcome = await context.passes.run({ agent: refuter, prompt, shared: showPart(part), output: Verdict });

  const mergedFrom = (members: Seen[]) => ({
    ...finding,
    lenses: [...new Set(members.map(({ lens }) => lens))],
    duplicates: members.slice(1).map(({ finding }) => finding),
  });
  if ("output" in outcome) {
    const { refuted, reasoning } = outcome.output;
    if (!refuted) return [{ finding: { ...mergedFrom(group), verdict: "upheld", reasoning } }];
    const alike = group.filter((member) => member.finding.summary === finding.summary);
    const [next, ...others] = group.filter((member) => !alike.includes(member));
    const rest = next ? await judge(context, [next, ...others]) : [];
    return [{ finding: { ...mergedFrom(alike), verdict: "refuted", reasoning } }, ...rest];
  }
  const smaller = outcome.problem.kind === "overflow" && halve(part);
  if (smaller) return judge(context, group, nearest(smaller, finding));
  const failure = { pass: "refutation", files: finding.file ? [finding.file] : [], ...outcome.problem };
  return [{ finding: { ...mergedFrom(group), verdict: "unverified", reasoning: failure.message }, failure }];
}

function reportOf(target: Target, judged: JudgedFinding[], failures: Failure[], passes?: Passes): Report {
  const findings = judged.filter(({ verdict }) => verdict !== "refuted");
  const found = findings.length > 0 ? "findings" : "clean";
  return {
    status: failures.length > 0 ? "incomplete" : found,
    target: { ...target.id, files: target.changes.map(({ path }) => path) },
    findings,
    refuted: judged.filter(({ verdict }) => verdict === "refuted"),
    failures,
    omitted: target.omitted,
    models: [...(passes?.models ?? [])],
    usage: passes?.usage ?? noUsage(),
  };
}
