import type { Format } from "./format.ts";

/** The sections that describe the package and what it needs. Every other one configures some tool. */
const isPackaging = (section: string) => /^\s*\[(metadata|options|bdist|sdist|egg_info)[\w.]*\]/.test(section);

/** An indented heading counts too, since some parsers take it for one. */
const sectionsOf = (text: string) => text.split(/^(?=[ \t]*\[[^\]\n]+\])/m).map((section) => `${section.trimEnd()}\n`);
const toolSections = (text: string) =>
  sectionsOf(text).filter((section) => /^\s*\[/.test(section) && !isPackaging(section));

export const setupCfg: Format = {
  parts: (text) => toolSections(text).join("\n"),
  restore: (old, today) => [...sectionsOf(today).filter(isPackaging), ...toolSections(old)].join("\n"),
};
