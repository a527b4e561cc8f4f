import type { ExtensionAPI, ExtensionContext, MessageRenderOptions } from "@earendil-works/pi-coding-agent";
import { printable } from "../base/text.ts";
import { chimeraTools } from "../sdk/chimeras/tool-specs.ts";
import type { ChimeraRun } from "../sdk/chimeras/types.ts";
import type { Conversation } from "./conversation.ts";
import type { piModels } from "./models/source.ts";
import { page } from "./page.ts";
import { kinds, type Said, type Shown, shown } from "./shown.ts";
import { callView, questionView, replyView, reportView, type Viewing } from "./views.ts";

/** pi supplies its own packages only to this file and to those that this file imports itself. */
const lend: typeof piModels = async (...given) => (await import("./models/source.ts")).piModels(...given);

/** A change of session clears the screen and may load this file anew, so the next session passes on the news. */
const handover = globalThis as { veraInterrupted?: string | undefined };

const textOf = (content: string | readonly { type: string; text?: string }[]) =>
  typeof content === "string" ? content : content.map(({ text = "" }) => text).join("");

const viewing = ({ expanded, keyText }: Pick<MessageRenderOptions, "expanded" | "keyText">): Viewing => ({
  expanded,
  expandKey: keyText("app.tools.expand"),
});

/** Vera's workflows in the pi coding agent. pi calls this once for each session. */
export default function chimeras(pi: ExtensionAPI): void {
  let opened: Promise<Conversation> | undefined;
  const open = (ctx: ExtensionContext) => {
    opened ??= import("./conversation.ts").then(({ Conversation }) => new Conversation(pi, ctx, lend));
    return opened;
  };

  for (const { name, description, inputSchema } of chimeraTools) {
    pi.registerTool<object, Shown>({
      name,
      label: name,
      description,
      parameters: inputSchema,
      async execute(_id, input, signal, update, ctx) {
        const onUpdate = (run: ChimeraRun) => update?.({ content: [], details: shown([run]) });
        const { text, isError, runs } = await (await open(ctx)).call(name, input, { signal, onUpdate });
        return { content: [{ type: "text", text }], isError, details: shown(runs) };
      },
      renderCall: (input, theme, context) => page(callView(name, input, context), theme),
      renderResult: ({ content, details }, _, theme, context) =>
        page(replyView({ text: textOf(content), isError: context.isError, ...details }, viewing(context)), theme),
    });
  }
  pi.registerMessageRenderer<Shown>(kinds.note, ({ content, details }, options, theme) =>
    page(replyView({ text: textOf(content), ...details }, viewing(options)), theme, options.outputPad),
  );
  pi.registerEntryRenderer<Said>(kinds.report, ({ data }, _, theme) => data && page(reportView(data), theme, 1));
  pi.registerEntryRenderer<Said>(kinds.question, ({ data }, _, theme) => data && page(questionView(data), theme, 1));

  pi.registerCommand("chimeras", {
    description: "Show workflows and their runs, or cancel <runId|all>",
    handler: async (args, ctx) => (await open(ctx)).command(args),
    async getArgumentCompletions(typed) {
      const runs = [...((await opened)?.cancellable ?? []), ["all", "every background run"] as const];
      const items = runs.map(([id, title]) => ({
        value: `cancel ${id}`,
        label: `cancel ${id}`,
        description: printable(title),
      }));
      // Enter takes a suggestion, so none is made until the person has begun to type one.
      return items.filter(({ value }) => typed !== "" && value !== typed && value.startsWith(typed));
    },
  });

  pi.on("before_agent_start", async ({ systemPrompt, systemPromptOptions: prompt }, ctx) => {
    const catalog = prompt.selectedTools.includes("chimera") && (await (await open(ctx)).desk.catalog());
    if (!catalog) return undefined;
    // Where another extension has replaced the whole prompt, sections are not sent.
    if (prompt.forceSystemPrompt !== undefined) return { systemPrompt: `${systemPrompt}\n\n${catalog}` };
    prompt.sections.vera = catalog;
    return undefined;
  });

  // With no UI, pi exits once its agent rests. The agent rests only when it has heard how its background runs ended.
  pi.on("agent_before_settle", async (_, { hasUI }) => {
    if (!hasUI) await (await opened)?.finish();
  });

  pi.on("session_shutdown", async ({ reason }, { mode, ui }) => {
    const interrupted = await (await opened)?.close();
    if (!interrupted) return;
    if (mode === "rpc") ui.notify(interrupted, "warning");
    else if (mode !== "tui" || reason === "quit") console.error(interrupted);
    else if (reason !== "reload") handover.veraInterrupted = interrupted;
  });

  pi.on("session_start", (_, { ui }) => {
    if (handover.veraInterrupted) ui.notify(handover.veraInterrupted, "warning");
    handover.veraInterrupted = undefined;
  });
}
