import { Command, InvalidArgumentError, Option } from "commander";
import manifest from "../../package.json" with { type: "json" };
import { postures } from "../agent/policy.ts";
import { UsageError } from "../base/errors.ts";
import { type Flags, type Invocation, invocation } from "./invocation.ts";
import { safe } from "./terminal.ts";

/** A command's code loads only when it runs, so that `vera --help` and `vera runs` start at once. */
type Handler = (call: Invocation, ...args: never[]) => Promise<number>;

function amount(text: string): number {
  const value = /^\d[\d_]*(\.\d+)?(e\d+)?$|^\.\d+$/.test(text) ? Number(text.replaceAll("_", "")) : Number.NaN;
  if (!(value > 0 && Number.isFinite(value)))
    throw new InvalidArgumentError("It must be a plain number above 0, with no unit or comma.");
  return value;
}

function port(text: string): number {
  if (/^\d{1,5}$/.test(text) && Number(text) < 65_536) return Number(text);
  throw new InvalidArgumentError("It must be a whole number from 0 to 65535.");
}

const surplusHint = () =>
  process.argv.includes("workflow") ? "Give inputs as --input name=value.\n" : "Put the text in quotes.\n";

const canDetach = ["run", "resume", "approve", "reject"];

const canBeRemote = [...canDetach, "runs", "show", "diff", "pause", "cancel", "ui"];

function requireFitting(flags: Flags, name: string): void {
  const refuse = (message: string) => new UsageError("bad_option", message);
  if (flags.background && !canDetach.includes(name))
    throw refuse(`--background is for ${canDetach.join(", ")} and workflow run.`);
  if (flags.events && (flags.background || ![...canDetach, "show"].includes(name)))
    throw refuse("--events is for show, and for a command that works on a run in the foreground.");
  if (flags.remote && !canBeRemote.includes(name))
    throw refuse(`--remote is for ${canBeRemote.join(", ")}, flow run and workflow run.`);
  if (flags.queue !== undefined && name !== "worker" && !(flags.remote && name === "run"))
    throw refuse("--queue is for worker, and for starting a run with --remote.");
  if (flags.remote && flags.sandbox)
    throw refuse("With --remote, the sandbox is each worker's own. Leave out --sandbox.");
  if (flags.remote && flags.worktree)
    throw refuse("With --remote, a run has a copy and a branch anyway. Leave out --worktree.");
}

const collect = (value: string, earlier: string[] = []) => [...earlier, value];

export function program(): Command {
  const vera = new Command("vera")
    .description("Agent work that you can walk away from.")
    .version(manifest.version)
    .exitOverride()
    .configureHelp({ showGlobalOptions: true })
    .configureOutput({
      outputError: (text, write) =>
        write(safe(text) + (/too many arguments for '(run|ask)'/.test(text) ? surplusHint() : "")),
    })
    .showHelpAfterError("(add --help for usage)")
    .option("--dir <folder>", "the workspace (default: the current folder)")
    .option("--config <file>", "a config file in place of the project's")
    .option("--model <name>", "provider/id, or a name from the config, for every role")
    .addOption(new Option("--posture <posture>", "what agents may do unasked").choices(postures))
    .addOption(new Option("--sandbox <off>", "no sandbox, for a container or CI runner").choices(["off"]))
    .option("--unattended", "refuse calls that need approval, and keep going")
    .option("--budget-usd <dollars>", "limit on cost (default: 10)", amount)
    .option("--budget-tokens <tokens>", "limit on tokens, less cache reads (default: 20000000)", amount)
    .option("--budget-minutes <minutes>", "limit on running time (default: 240)", amount)
    .option("--background", "leave the run going in a process of its own, and return at once")
    .option("--remote", "work with the runs of the config's cluster")
    .option("--queue <name>", "the cluster's task queue (default: vera)")
    .addOption(new Option("--detached").hideHelp())
    .option("--json", "print the result as JSON")
    .option("--events", "stream the run's records on standard output, as JSON Lines")
    .addHelpText(
      "after",
      '\nTry it with no API key:  vera demo\nGive it a goal:          vera run "Fix the failing tests" --check "npm test"',
    );

  const commandOf = (parent: Command) => (usage: string, description: string, load: () => Promise<Handler>) => {
    const sub = parent.command(usage).description(description);
    return sub.action(async () => {
      const flags = sub.optsWithGlobals<Flags>();
      requireFitting(flags, sub.name());
      const handler = await load();
      const call = invocation(flags);
      try {
        process.exitCode = await handler(call, ...(sub.processedArgs as never[]));
      } finally {
        for (const opened of call.opened) await opened.close();
      }
    });
  };
  const command = commandOf(vera);
  const resumption = () => import("./commands/resume.ts");
  const inspect = () => import("./commands/inspect.ts");
  const changes = () => import("./commands/changes.ts");
  const control = () => import("./commands/control.ts");
  const flows = () => import("./commands/flows.ts");
  const workflows = () => import("./commands/workflows.ts");
  const catalog = () => import("./commands/catalog.ts");

  command(
    "run <goal>",
    "plan, act, critique and replan until the goal is verified",
    async () => (await import("./commands/run.ts")).run,
  )
    .option("--check <command>", "a command that must pass; may be repeated", collect)
    .option("--unprotect <glob>", "protected test files that may be altered unasked; may be repeated", collect)
    .option("--review-plan", "ask before work on a plan begins")
    .option("--worktree", "work in a git worktree, and commit each accepted step to a new branch");
  command(
    "ask <prompt>",
    "one read-only turn, which also reads piped input",
    async () => (await import("./commands/ask.ts")).ask,
  ).option("--agent <name>", "a catalog agent to answer");
  command(
    "repl",
    "talk with an agent, and hand goals to the harness",
    async () => (await import("./commands/repl.ts")).repl,
  )
    .option("--agent <name>", "a catalog agent to talk with")
    .option("--resume [id]", "go on with the latest conversation, or with this one");
  const flow = commandOf(vera.command("flow").description("run and validate Markdown flows"));
  flow("run [name]", "take a flow's steps through the harness", async () => (await flows()).run)
    .option("--check <command>", "a command that must pass at the end; may be repeated", collect)
    .option("--unprotect <glob>", "protected test files that may be altered unasked; may be repeated", collect)
    .option("--review-plan", "ask before work on the steps begins");
  flow("validate [name]", "find every mistake in a flow, and list its steps", async () => (await flows()).validate);
  const workflow = commandOf(vera.command("workflow").description("run, list, validate and draw YAML workflows"));
  workflow("run <workflow>", "run a workflow, by its name or its file", async () => (await workflows()).run)
    .option("--input <name=value>", "an input; JSON unless it is a string; may be repeated", collect)
    .option("--unprotect <glob>", "protected test files that may be altered unasked; may be repeated", collect)
    .option("--input-file <name=path>", "an input that is read from a file; may be repeated", collect);
  workflow("list", "list the workflows of this project and your home folder", async () => (await workflows()).list);
  workflow(
    "validate [workflows...]",
    "find every mistake, in all workflows by default",
    async () => (await workflows()).validate,
  );
  workflow("graph <workflow>", "print a workflow as a Mermaid flowchart", async () => (await workflows()).graph);
  commandOf(command("runs", "list the runs of this workspace, or prune them", async () => (await inspect()).runs))(
    "prune",
    "remove old finished runs, and the snapshots that only they need",
    async () => (await import("./commands/prune.ts")).prune,
  )
    .option("--older-than <age>", "how long ago a run must have ended, such as 12h or 0s (default: 30d)")
    .option("--sessions", "remove old sessions too")
    .option("--dry-run", "only say what would be removed");
  command("show <id>", "tell what a run did", async () => (await inspect()).show).option(
    "--follow",
    "go on until the run stops",
  );
  const unsure = ["--unsure", "count as the run's what changed after its process died in a command"] as const;
  command("diff <id>", "print what a run changed, as a patch", async () => (await changes()).diff)
    .option("--stat", "only the files and their line counts")
    .option(...unsure);
  command("undo <id>", "take back what a run changed", async () => (await changes()).undo).option(...unsure);
  command("pause <id>", "stop a run after its current action", async () => (await control()).pause);
  command(
    "resume <id>",
    "go on with a stopped run, with a new budget if one is given",
    async () => (await resumption()).resume,
  ).option("--note <text>", "something for the agents to know");
  command(
    "approve <id> [waitId]",
    "say yes to what a run asks, and go on with it",
    async () => (await resumption()).approve,
  );
  command(
    "reject <id> [waitId]",
    "say no to what a run asks, and go on with it",
    async () => (await resumption()).reject,
  ).option("--reason <text>", "why; the agent is told");
  command("cancel <id>", 'end a run for good; "all" ends every unfinished one', async () => (await control()).cancel);
  command(
    "eval <file>",
    'score an agent, a workflow or the harness on a file of cases, or on "starter"',
    async () => (await import("./commands/eval.ts")).run,
  )
    .option("--subject <subject>", "agent, agent:NAME, harness or workflow:NAME; may be repeated", collect)
    .option("--agent <name>", "the same as --subject agent:NAME")
    .option("--workflow <name>", "the same as --subject workflow:NAME", collect)
    .option("--repeat <times>", "how often to run each case (default: 1)", amount)
    .option("--concurrency <trials>", "how many trials run at once (default: 4)", amount)
    .option("--judge <model>", "the model for llm_judge cases (default: the Challenger's)")
    .option("--case <id>", "run only this case; may be repeated", collect)
    .option("--junit <file>", "also write the result as JUnit XML");
  command(
    "ui",
    "watch and steer this workspace's runs in a browser",
    async () => (await import("./commands/ui.ts")).ui,
  ).option("--port <port>", "the port on 127.0.0.1 (default: a free one)", port);
  command(
    "mcp",
    "serve goals and workflows to another coding agent, over MCP",
    async () => (await import("./commands/mcp.ts")).mcp,
  );
  command(
    "worker",
    "work on the runs of the config's cluster",
    async () => (await import("./commands/worker.ts")).worker,
  )
    .option("--concurrency <runs>", "how many runs it works on at once (default: 4)", amount)
    .option("--module <file>", "a module that exports TypeScript workflows and tools; may be repeated", collect)
    .option("--drain-seconds <seconds>", "how long actions may go on after SIGTERM or Ctrl-C (default: 300)", amount);
  command("agents", "list the agents of this project and your home folder", async () => (await catalog()).agents);
  command("skills", "list the skills of this project and your home folder", async () => (await catalog()).skills);
  command(
    "init",
    "write .vera/config.json for this project, and offer example workflows",
    async () => (await import("./commands/init.ts")).init,
  )
    .option("--check <command>", "a command that must pass; may be repeated", collect)
    .option(
      "--workflow <name>",
      "add an example: fix-until-green, migrate-files, review-in-parallel or all; may be repeated",
      collect,
    );
  command("doctor", "check that this machine is ready", async () => (await import("./commands/doctor.ts")).doctor);
  command(
    "trust [id]",
    "accept this project's config, and runs from another machine",
    async () => (await import("./commands/trust.ts")).trust,
  ).option("-y, --yes", "do not ask");
  command(
    "demo",
    'watch a false "done" get caught; needs no API key',
    async () => (await import("./commands/demo.ts")).demo,
  );
  return vera;
}
