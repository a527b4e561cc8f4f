import { styleText } from "node:util";
import { printable as safe } from "../base/text.ts";

export { safe };

type Style = Parameters<typeof styleText>[0];

const { stdin, stdout, stderr, env } = process;

/** Whether progress can be redrawn in place. */
export const isLive = stderr.isTTY === true && env.TERM !== "dumb";
/** Whether there is a person to ask. */
export const canAsk = isLive && stdin.isTTY === true;

const colours = isLive && stdout.isTTY === true && !env.NO_COLOR;

export const paint = (style: Style, text: string): string =>
  colours ? styleText(style, text, { validateStream: false }) : text;

const spokes = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
export const spinMs = 120;
export const spinnerAt = (ms: number): string => paint("cyan", spokes.charAt(Math.floor(ms / spinMs) % spokes.length));

/** Sets foreign text off, so that none of its lines can pass for Vera's own. */
export const quoted = (text: string, gutter = "  "): string =>
  safe(text.replaceAll("\r\n", "\n").trimEnd())
    .split("\n")
    .map((line) => gutter + line)
    .join("\n");

export const progress = (text: string): void => void stderr.write(`${text}\n`);
export const result = (text: string): void => void stdout.write(`${text}\n`);
export const resultAsJson = (value: unknown): void => result(safe(JSON.stringify(value, null, 2)));

export const resultAsLine = (value: unknown): void => result(safe(JSON.stringify(value)));

/** Gives `work` a signal that Ctrl-C aborts. A second Ctrl-C ends the process as usual. */
export async function interruptible<T>(work: (controller: AbortController) => Promise<T>): Promise<T> {
  const controller = new AbortController();
  const names = ["SIGINT", "SIGTERM", "SIGHUP"] as const;
  const abort = () => controller.abort();
  for (const name of names) process.once(name, abort);
  try {
    return await work(controller);
  } finally {
    for (const name of names) process.off(name, abort);
  }
}
