import { plural } from "../../base/text.ts";
import { hanging } from "../layout.ts";
import { paint, safe } from "../terminal.ts";

/** How many lines of a message are shown, while it is typed and afterwards. */
export const longestDraft = 10;
export const prompt = `${paint("cyan", "›")} `;

/** A message as the transcript shows it. */
export function echo(text: string): string {
  const lines = safe(text.slice(0, 4000)).split("\n", longestDraft);
  const hidden = text.split("\n").length - lines.length;
  const more = hidden > 0 ? `\n  ${paint("dim", `… ${plural(hidden, "more line")}`)}` : "";
  return `\n${hanging(prompt, paint("bold", lines.join("\n")))}${more}`;
}
