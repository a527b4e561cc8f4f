import { UsageError } from "../../base/errors.ts";
import { loadConfig } from "../../catalog/config.ts";
import { pendingTrust, trustConfig } from "../../catalog/trust.ts";
import type { PinnedChimera } from "../../sdk/chimeras/runner.ts";
import type { PinnedGoal } from "../../sdk/pinned.ts";
import { Runs } from "../../sdk/runs.ts";
import { exitCodes } from "../exit-codes.ts";
import type { Invocation } from "../invocation.ts";
import { canAsk, paint, progress, quoted, result, resultAsJson, safe } from "../terminal.ts";

/** Something that takes effect only once a person has seen it. */
interface Candidate {
  name: string;
  shown: string;
  accept(): Promise<void>;
}

async function configCandidate({ options: { cwd, env } }: Invocation): Promise<Candidate | undefined> {
  const pending = await pendingTrust(cwd, env);
  if (!pending) return undefined;
  const shown = `A trusted config can run commands, open the sandbox and choose where your code and keys are sent.\n${pending.content}`;
  return { name: pending.file, shown, accept: () => trustConfig(pending, env) };
}

async function runCandidate(runs: Runs, runId: string): Promise<Candidate | undefined> {
  const start = await runs.untrusted(runId);
  if (!start) return undefined;
  const {
    goal,
    input,
    inputs,
    budget,
    definitions = [],
  } = (start.input ?? {}) as Partial<PinnedGoal & PinnedChimera & { input: unknown }>;
  const facts = {
    [start.kind]: start.title,
    checks: goal?.checks.map(({ command }) => command),
    input,
    inputs,
    budget,
  };
  const shown = `It was started from another Vera home. Going on with it runs its checks, and gives its history to your agents.\n${JSON.stringify(facts, null, 2)}`;
  // The compiled form is what runs, whatever the copy of the file beside it says.
  const steps = definitions.map(({ source, ...definition }) => `\n${JSON.stringify(definition, null, 2)}`);
  return { name: `run ${runId}`, shown: shown + steps.join(""), accept: () => runs.trust(runId) };
}

const describe = ({ name, shown }: Candidate) => `${paint("bold", safe(name))}\n${quoted(shown)}`;

async function askAbout(candidate: Candidate): Promise<boolean | undefined> {
  return (await import("../prompts.ts")).askYesNo(describe(candidate), `Trust ${safe(candidate.name)}?`);
}

/** Before a run, offers to trust a config that would otherwise be held back. False means that the person pressed Ctrl-C. */
export async function offerTrust(call: Invocation): Promise<boolean> {
  const { cwd: dir, env, configFile: file } = call.options;
  const { untrusted } = await loadConfig({ dir, env, file, overrides: { checks: call.flags.check } });
  const candidate = untrusted?.ignored.length || untrusted?.checks.length ? await configCandidate(call) : undefined;
  if (!candidate) return true;
  const accepted = await askAbout(candidate);
  if (accepted) await candidate.accept();
  return accepted !== undefined;
}

async function candidates(call: Invocation, id: string | undefined): Promise<(Candidate | undefined)[]> {
  if (id !== undefined) {
    const { runs, runId } = await Runs.find(id, call.options);
    return [await runCandidate(runs, runId)];
  }
  const runs = Runs.nearest(call.options);
  const found = [await configCandidate(call)];
  for (const { runId, status } of await runs.list(() => {}))
    if (status !== "cancelled") found.push(await runCandidate(runs, runId));
  return found;
}

export async function trust(call: Invocation, id?: string): Promise<number> {
  const { yes, json } = call.flags;
  const pending = (await candidates(call, id)).filter((candidate) => candidate !== undefined);
  if (yes || !canAsk) for (const candidate of pending) progress(describe(candidate));
  if (pending.length > 0 && !yes && !canAsk) {
    throw new UsageError("needs_yes", "There is no terminal to ask on. If you trust what is shown above, add --yes.");
  }
  const trusted: string[] = [];
  for (const candidate of pending) {
    const accepted = yes || (await askAbout(candidate));
    if (accepted === undefined) return exitCodes.interrupted;
    if (!accepted) continue;
    await candidate.accept();
    trusted.push(candidate.name);
  }
  if (json) resultAsJson({ trusted });
  else
    result(pending.length === 0 ? "Nothing here needs trust." : `Trusted: ${safe(trusted.join(", ")) || "nothing"}.`);
  return trusted.length === pending.length ? 0 : 1;
}
