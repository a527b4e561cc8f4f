import { jsonrepair } from "jsonrepair";

const fenced = /^```[^\n`]*\n\s*(\{[\s\S]*?)\n\s*```/gm;
const closers = (text: string) => text.split(/[}\]]/).length;

/**
 * Finds the JSON object in a reply and mends its syntax: fences, prose around it, comments, stray commas and quotes.
 * With `whole`, an object that breaks off is refused and not closed, since what is missing could be the bad news.
 */
export function readJsonReply(text: string, { whole }: { whole: boolean }): unknown {
  try {
    return JSON.parse(text);
  } catch {
    const blocks = [...text.matchAll(fenced)].map((match) => match[1] as string);
    if (blocks.length > 1) throw new Error("it holds several JSON objects, and only one is wanted");
    const start = text.search(/\{\s*(["'“]|\w+\s*:|\/[/*])/);
    if (start < 0) throw new Error("it holds no JSON object");
    const end = text.lastIndexOf("}");
    const json = blocks[0] ?? text.slice(start, end > start ? end + 1 : undefined);
    const repaired = jsonrepair(json);
    if (whole && closers(repaired) > closers(json)) throw new Error("the JSON breaks off before its end");
    return JSON.parse(repaired);
  }
}
