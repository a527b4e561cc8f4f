/** The pieces that prompts are put together from. */

type Part = string | false | undefined;

export const paragraphs = (...parts: Part[]): string => parts.filter(Boolean).join("\n\n");

export const bullets = (lines: readonly string[]): string => lines.map((line) => `- ${line}`).join("\n");

/** A tagged section, or nothing for an empty body. The body cannot close the tag. */
export const section = (tag: string, body: Part): Part =>
  body && `<${tag}>\n${body.replaceAll(`</${tag}>`, `<\\/${tag}>`)}\n</${tag}>`;
