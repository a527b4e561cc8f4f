import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";

interface Project {
  has(...names: string[]): boolean;
  /** Empty for a file that is absent or unreadable. */
  text(name: string): Promise<string>;
  list(folder: string): Promise<string[]>;
}

const packageManagers = [
  { name: "pnpm", locks: ["pnpm-lock.yaml"], command: "pnpm test" },
  { name: "yarn", locks: ["yarn.lock"], command: "yarn test" },
  // `bun test` would start Bun's own runner and not the script.
  { name: "bun", locks: ["bun.lock", "bun.lockb"], command: "bun run test" },
  { name: "npm", locks: ["package-lock.json", "npm-shrinkwrap.json"], command: "npm test" },
];

/** A script that only prints and exits, like the one from `npm init`, tests nothing. */
const isPlaceholder = (script: string) =>
  script
    .replace(/"[^"]*"|'[^']*'/g, "")
    .split(/&&|\|\||[;\n]/)
    .every((command) => /^\s*((echo|exit|true|false|:)(\s[^|]*)?)?$/.test(command));

async function node({ has, text }: Project): Promise<string | undefined> {
  const manifest: { scripts?: { test?: unknown }; packageManager?: unknown } | null = await text("package.json")
    .then(JSON.parse)
    .catch(() => null);
  const script = manifest?.scripts?.test;
  if (typeof script !== "string" || isPlaceholder(script)) return undefined;
  const manager =
    packageManagers.find(({ locks }) => has(...locks)) ??
    packageManagers.find(({ name }) => String(manifest?.packageManager).startsWith(`${name}@`));
  return manager?.command ?? "npm test";
}

async function python({ has, text, list }: Project): Promise<string | undefined> {
  const settings = await Promise.all(["pyproject.toml", "setup.cfg", "tox.ini"].map(text));
  const names = (await Promise.all([".", "test", "tests"].map(list))).flat();
  const found =
    has("pytest.ini") ||
    settings.some((content) => /^\[(tool[.:])?pytest\b/m.test(content)) ||
    names.some((name) => /^(conftest|test_.+|.+_test)\.py$/.test(name));
  if (!found) return undefined;
  if (has("uv.lock")) return "uv run pytest";
  if (has("poetry.lock")) return "poetry run pytest";
  return has(".venv") ? ".venv/bin/python -m pytest" : "python3 -m pytest";
}

function compiled({ has }: Project): (string | false)[] {
  return [
    has("Cargo.toml") && "cargo test",
    has("go.mod") && "go test ./...",
    has("pom.xml") && (has("mvnw") ? "./mvnw test" : "mvn test"),
    has("build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts") &&
      (has("gradlew") ? "./gradlew test" : "gradle test"),
  ];
}

async function make({ has, text }: Project): Promise<string[]> {
  const file = ["GNUmakefile", "makefile", "Makefile"].find((name) => has(name));
  const rules = file ? (await text(file)).matchAll(/^([^\s#:=][^\n#:=]*):(?!:*=)/gm) : [];
  return [...rules].some(([, targets]) => targets?.split(/\s+/).includes("test")) ? ["make test"] : [];
}

/**
 * The likely test command of each toolchain at the root of a project. It runs nothing. `make test` usually wraps one of
 * the others, so it is offered only when they find nothing.
 */
export async function detectChecks(dir: string): Promise<string[]> {
  const list = (folder: string) => readdir(join(dir, folder)).catch((): string[] => []);
  const entries = new Set(await list("."));
  const project: Project = {
    list,
    has: (...names) => names.some((name) => entries.has(name)),
    text: (name) =>
      readFile(join(dir, name)).then(
        (bytes) => new TextDecoder().decode(bytes),
        () => "",
      ),
  };
  const found = [await node(project), ...compiled(project), await python(project)];
  const commands = found.filter((command) => typeof command === "string");
  return commands.length > 0 ? commands : make(project);
}
