import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { expect, onTestFinished, vi } from "vitest";
import { quote } from "../../src/workspace/programs.ts";
import { builtCommand } from "./cli.ts";
import { scratch } from "./scratch.ts";

/** Runs the command in a real terminal of 80 columns. Afterwards the screen says whether the terminal was restored. */
export function onTerminal(c, args, { rows = 50, env } = {}) {
  const socket = join(scratch(), "tmux");
  const tmux = (...words) =>
    execFileSync("tmux", ["-u", "-S", socket, ...words], { cwd: c.cwd, env: { ...c.env, ...env }, encoding: "utf8" });
  const command = [...builtCommand, ...args].map(quote).join(" ");
  const line = `mode=$(stty -g); ${command}; echo "exit $?"; [ "$mode" = "$(stty -g)" ] && echo restored; sleep 600`;
  tmux("new-session", "-d", "-x", "80", "-y", String(rows), line);
  onTestFinished(() => void tmux("kill-server"));
  const screen = (...flags) => tmux("capture-pane", "-p", "-J", "-S", "-500", ...flags);
  return {
    tmux,
    screen,
    type: (...keys) => tmux("send-keys", ...keys),
    paste: (text) => tmux("set-buffer", "--", text, ";", "paste-buffer", "-p"),
    shows: (pattern) => vi.waitFor(() => expect(screen()).toMatch(pattern), 30_000),
  };
}
