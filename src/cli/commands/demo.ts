import { mkdirSync, mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { HarnessRuntime } from "../../sdk/harness-runtime.ts";
import { ScriptedModel } from "../../testing/scripted-model.ts";
import { confines } from "../../workspace/confinement.ts";
import { openWorkspace } from "../../workspace/workspace.ts";
import { demoCheck, demoFiles, demoGoal, demoScript } from "../demo-project.ts";
import { drive } from "../drive.ts";
import { commandLine, type Invocation } from "../invocation.ts";
import { isLive, paint, progress } from "../terminal.ts";

export async function demo({ flags, here, options }: Invocation): Promise<number> {
  const folder = mkdtempSync(join(tmpdir(), "vera-demo-"));
  const cwd = join(folder, "project");
  mkdirSync(cwd);
  for (const [name, content] of Object.entries(demoFiles)) writeFileSync(join(cwd, name), content);
  // A home of its own keeps the person's config out of the demo, and the demo out of their home.
  const env = {
    PATH: [dirname(process.execPath), options.env.PATH].join(delimiter),
    HOME: options.env.HOME,
    VERA_HOME: join(folder, "home"),
  };
  const sandbox =
    options.sandbox ?? (confines(await openWorkspace({ root: cwd, env }).shell.sandbox()) ? undefined : "off");

  progress(`${paint("bold", "The model's replies in this demo are scripted.")} No key is needed.`);
  progress(`The harness, tools and checks are real, and work on a sample project in\n${cwd}\n`);
  progress(`Goal:  ${demoGoal}\nCheck: ${demoCheck}\n`);
  const adapter = new ScriptedModel(demoScript(isLive ? 700 : 0), { defaultModel: "demo" });
  const exitCode = await drive(
    { flags, here, opened: [], options: { cwd, env, sandbox, adapter, host: "vera demo" } },
    (settings, control) => new HarnessRuntime(settings).run(demoGoal, { ...control, checks: [demoCheck] }),
  );
  if (exitCode === 0) {
    progress(
      `\nThe agent said "done" three times. The check caught the first, and the\n(scripted) Challenger the second.`,
    );
    progress(
      `\nFor a real model, set ANTHROPIC_API_KEY or OPENAI_API_KEY, and run\n${commandLine('run "<goal>" --check "<command>"')}`,
    );
  }
  return exitCode;
}
