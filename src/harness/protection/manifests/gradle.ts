import type { Format } from "./format.ts";
import { blanked, graft, type Span } from "./spans.ts";

const literalsAndComments = /\/\/.*|\/\*[\s\S]*?(?:\*\/|$)|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'/g;
const listOpening = /\n?^[ \t]*(dependencies|repositories|dependencyManagement)\s*\{/gm;
/** A build file is a program, and a list of dependencies could hold any statement. */
const actsOnBuild =
  /\b(tasks?|enabled|gradle|sourceSets|System|apply|afterEvaluate)\b|\b(test|check)\s*[.{]|\$\{[^}]*[=(]/;
const versionVariable = /\n[ \t]*(?:(?:def|val|var) +)?((?:ext\.)?\w*[vV]ersion) *= *(["'])[\w.+-]+\2(?=[ \t]*\r?$)/gm;
const pluginVersion = /(?<=\b(?:id|kotlin)[ (]+["']([\w.-]+)["']\)? +version[ (]+["'])[\w.+-]+/g;

/** What is not protected: the lists of dependencies, and version numbers. */
function dependencySpans(text: string): Span[] {
  const code = text.replace(literalsAndComments, (found) => (found.includes("${") ? found : blanked(found)));
  const lists = [...code.matchAll(listOpening)].flatMap(({ 0: opening, 1: name, index: start }) => {
    let end = start + opening.length;
    for (let depth = 1; depth > 0 && end < code.length; end++)
      depth += code[end] === "{" ? 1 : code[end] === "}" ? -1 : 0;
    const indentation = opening.slice(opening.lastIndexOf("\n") + 1).search(/\S/);
    return actsOnBuild.test(code.slice(start, end)) ? [] : [{ key: `${name} ${indentation}`, start, end }];
  });
  const versions = [...text.matchAll(versionVariable), ...text.matchAll(pluginVersion)].map((found) => ({
    key: found[2] ? `variable ${found[1]}` : `plugin ${found[1]}`,
    start: found.index,
    end: found.index + found[0].length,
  }));
  let reached = 0;
  return [...lists, ...versions]
    .sort((a, b) => a.start - b.start)
    .filter(({ start, end }) => {
      if (start < reached) return false;
      reached = end;
      return true;
    });
}

export const gradleBuild: Format = {
  parts(text) {
    const rest = graft([text, dependencySpans(text)], ["", []])
      .split("\n")
      .filter((line) => line.trim())
      .join("\n");
    return rest && `${rest}\n`;
  },
  restore(old, today) {
    const [slots, spans] = [dependencySpans(old), dependencySpans(today)];
    const hasSlot = ({ key }: Span) => slots.some((slot) => slot.key === key);
    const isPlugin = ({ key }: Span) => key.startsWith("plugin ");
    // A plugin that only one of the two has stays as the old text has it.
    const host = slots.filter((slot) => !isPlugin(slot) || spans.some(({ key }) => key === slot.key));
    const donor = spans.filter((span) => !isPlugin(span) || hasSlot(span));
    const beforeUse = slots.find(({ key }) => key === "dependencies 0")?.start ?? old.length;
    return graft([old, host], [today, donor], () => beforeUse);
  },
};
