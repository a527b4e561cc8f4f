import { parse, stringify } from "smol-toml";
import { keyed } from "./keyed.ts";

// With these options, `1` and `1.0` each come back as they were.
const toml = {
  parse: (text: string) => parse(text, { integersAsBigInt: true }),
  print: (data: object) => stringify(data, { numbersAsFloat: true }),
};

const pythonTools = [
  ...["pytest", "coverage", "tox", "nox", "ruff", "mypy", "pyright", "basedpyright", "ty", "pylint", "flake8"],
  ...["black", "isort", "bandit", "poe", "taskipy", "pdm.scripts", "rye.scripts", "pixi.tasks", "hatch.envs.*.scripts"],
];

export const pyproject = keyed(toml, [...pythonTools.map((tool) => `tool.${tool}`), "project.entry-points.pytest11"]);

export const cargoManifest = keyed(toml, [
  ...["test", "bench", "lints", "profile", "package.build", "package.autotests", "package.autobenches"],
  ...["lib.path", "lib.test", "lib.doctest", "lib.harness", "bin.*.test", "bin.*.harness", "bin.*.required-features"],
  ...["workspace.members", "workspace.default-members", "workspace.exclude", "workspace.lints"],
]);
