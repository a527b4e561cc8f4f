import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { printable } from "../base/text.ts";
import type { OnApproval } from "../sdk/approvals.ts";
import { ChimeraDesk } from "../sdk/chimeras/desk.ts";
import type { Caller, ChimeraRun, DeskReply } from "../sdk/chimeras/types.ts";
import { hasEnded } from "../sdk/run-summary.ts";
import { askInTurn } from "./approvals.ts";
import type { piModels } from "./models/source.ts";
import { kinds, shown } from "./shown.ts";

/** Only these show that pi's agent may change things. What any other tool can do is not known. */
const changingTools = new Set(["write", "edit", "bash", "powershell"]);

/** pi ends on these, but only once the extension has stopped waiting. */
const endingSignals = ["SIGTERM", "SIGHUP"] as const;

/** The workflow runs of one pi session. */
export class Conversation {
  readonly desk: ChimeraDesk;
  readonly #pi: ExtensionAPI;
  readonly #ctx: ExtensionContext;
  readonly #lend: typeof piModels;
  readonly #onApproval: OnApproval | undefined;
  readonly #cancellable = new Map<string, string>();
  #status: string | undefined;
  #closing = false;

  constructor(pi: ExtensionAPI, ctx: ExtensionContext, lend: typeof piModels) {
    this.#lend = lend;
    this.#pi = pi;
    this.#ctx = ctx;
    const preview = ctx.mode === "tui" ? (text: string) => pi.appendEntry(kinds.question, { text }) : undefined;
    this.#onApproval = ctx.hasUI ? askInTurn(ctx.ui, preview) : undefined;
    this.desk = new ChimeraDesk({
      cwd: ctx.cwd,
      env: process.env,
      conversation: ctx.sessionManager.getSessionId(),
      project: ctx.isProjectTrusted(),
      onChange: (run) => this.#follow(run),
      onSettled: (run, text) => this.#announce(run, text),
    });
  }

  /** The runs that this process knows to be unfinished: each one's id, and its workflow's name. */
  get cancellable(): ReadonlyMap<string, string> {
    return this.#cancellable;
  }

  /** A run gets the model, thinking level and powers that pi has at this moment. */
  async call(tool: string, input: unknown, following: Pick<Caller, "signal" | "onUpdate">): Promise<DeskReply> {
    const mayChange = this.#pi.getActiveTools().some((name) => changingTools.has(name));
    return this.desk.call(tool, input, {
      ...following,
      host: "pi",
      modelSource: tool === "chimera" ? await this.#models() : undefined,
      posture: mayChange ? undefined : "readonly",
      onApproval: this.#onApproval,
    });
  }

  async command(args: string): Promise<void> {
    const { text, isError, runs } = await this.desk.command(args);
    for (const run of runs) this.#follow(run);
    this.#tell(text, isError);
  }

  /** Waits until the background runs have ended or parked, or the process is told to end. */
  async finish(): Promise<void> {
    const { promise: signalled, resolve: giveUp } = Promise.withResolvers<unknown>();
    for (const signal of endingSignals) process.once(signal, giveUp);
    await Promise.race([this.desk.idle(), signalled]).finally(() => {
      for (const signal of endingSignals) process.off(signal, giveUp);
    });
  }

  /** Stops the runs, since their models go with the session. Gives what to tell the person, if any were running. */
  async close(): Promise<string | undefined> {
    this.#closing = true;
    const runs = (await this.desk.interrupt()).filter(({ status }) => !hasEnded(status));
    this.#ctx.ui.setStatus(kinds.status, undefined);
    if (runs.length === 0) return undefined;
    const lines = runs.map(
      ({ title, runId }) =>
        `The workflow ${title} was interrupted. The chimera tool continues it with resumeRunId ${runId}.`,
    );
    const text = printable(lines.join("\n"));
    this.#pi.sendMessage({ customType: kinds.note, content: text, display: true }, { triggerTurn: false });
    return text;
  }

  async #models(): Promise<Caller["modelSource"]> {
    const { model, modelRegistry: registry } = this.#ctx;
    if (!model) throw new Error("pi has no model selected. Choose one with /model.");
    const thinkingLevel = this.#pi.getThinkingLevel();
    return this.#lend(
      {
        registry,
        thinkingLevel,
        onSpent: ({ provider, model, usage }) => this.#pi.appendUsage({ kind: "chimera", provider, model, usage }),
      },
      model,
    );
  }

  #follow({ runId, title, status }: ChimeraRun): void {
    if (this.#closing) return;
    if (hasEnded(status)) this.#cancellable.delete(runId);
    else this.#cancellable.set(runId, title);
    const text = this.desk.status();
    if (text !== this.#status) this.#ctx.ui.setStatus(kinds.status, text && printable(text));
    this.#status = text;
  }

  #announce(run: ChimeraRun, text: string): void {
    if (this.#closing) return;
    // A person who has just cancelled a run, or put off its question, needs no word from the agent about it.
    const triggerTurn = !this.#ctx.hasUI || run.status === "completed" || run.status === "failed";
    const note = { customType: kinds.note, content: text, display: true, details: shown([run]) };
    this.#pi.sendMessage(note, { triggerTurn });
  }

  /** For the person alone: the model is not sent it. */
  #tell(text: string, isError: boolean): void {
    const { mode, ui } = this.#ctx;
    if (mode === "rpc") ui.notify(printable(text), isError ? "error" : "info");
    else if (mode === "print") console.error(printable(text));
    else this.#pi.appendEntry(kinds.report, { text, isError });
  }
}
