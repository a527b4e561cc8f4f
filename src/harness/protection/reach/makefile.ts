interface Rule {
  prerequisites: string[];
  recipe: string[];
}

/** Variables that refer to variables go this deep. */
const deepest = 8;
/** A few lines of variables can expand to any length. */
const longestExpansion = 20_000;
const words = (text: string) => text.split(/\s+/).filter(Boolean);

/** The plain rules of a makefile, with its plain variables filled in. Conditions and functions are not evaluated. */
export function readMakefile(text: string): { rules: Map<string, Rule>; includes: string[] } {
  const lines = text.replace(/\\\r?\n/g, " ").split(/\r?\n/);
  const assignment = /^(?:export +|override +)?([\w.]+) *(?:[:?+]|::)?= *(.*)$/;
  const variables = new Map([["MAKE", "make"]]);
  for (const line of lines) {
    const [, name, value = ""] = assignment.exec(line) ?? [];
    if (name) variables.set(name, value);
  }
  const expand = (line: string) => {
    for (let depth = 0; depth < deepest && line.length < longestExpansion; depth++) {
      line = line.replace(
        /(?<!\$)\$[({]([\w.]+)[)}]/g,
        (_, name) => variables.get(name) ?? (name === "CURDIR" ? "." : ""),
      );
    }
    return line;
  };

  const rules = new Map<string, Rule>();
  const includes: string[] = [];
  let open: Rule[] = [];
  const addStep = (step: string) => {
    for (const { recipe, prerequisites } of open) {
      const source = expand(step).replace(/^[\s@+-]+/, "");
      recipe.push(source.replace(/\$[$<^]/g, (sign) => (sign === "$$" ? "$" : prerequisites.join(" "))));
    }
  };
  for (const line of lines) {
    if (line.startsWith("\t")) addStep(line);
    else if (/^[-s]?include /.test(line)) includes.push(...words(expand(line)).slice(1));
    else if (!assignment.test(line)) {
      const [, targets, prerequisites = "", step] = /^([^:#=]+)::?([^;#]*)(?:;(.*))?/.exec(expand(line)) ?? [];
      if (targets === undefined) continue;
      open = words(targets).map((target) => {
        const rule = rules.getOrInsert(target, { prerequisites: [], recipe: [] });
        rule.prerequisites.push(...words(prerequisites));
        return rule;
      });
      if (step) addStep(step);
    }
  }
  return { rules, includes };
}
