// What every contender is given.
export const MODEL = "gpt-4.1-nano";
export const KEY = "sk-bench-0123456789abcdef";
export const INSTRUCTIONS = "Look keys up until you are done.";
export const PROMPT = "Begin.";
export const TOOL = { name: "lookup", description: "Gives the entry of a key." };
export const SCHEMA = { type: "object", properties: { key: { type: "string" } }, required: ["key"] };
export const MOST_TURNS = 1000;

const line = "An entry has some words, and a line end.\n";
export const RESULT = line.repeat(50).slice(0, 2048);
export const TEXT = "Let me look at the next key in the list to see what it holds.".split(/(?= )/);
/** A durable step's result. */
export const resultOf = (step) => `${step} ${RESULT}`.slice(0, 1024);
