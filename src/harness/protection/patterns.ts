import picomatch from "picomatch";

export type Kind = "test" | "config";

/** As in an ignore file: a glob with no slash matches at any depth, and one that matches a folder covers all in it. */
export function matcher(globs: readonly string[]): (path: string) => boolean {
  const anchored = globs
    .map((glob) => glob.replace(/\/+$/, ""))
    .map((glob) => (glob.includes("/") ? glob.replace(/^\.?\//, "") : `**/${glob}`));
  const matches = picomatch(
    anchored.flatMap((glob) => [glob, `${glob}/**`]),
    { dot: true, nonegate: true },
  );
  return (path) => matches(path);
}

/** Tests a path's last name. The only wildcards are `*` and `{a,b}`. Case is ignored, as it is by some file systems. */
function named(names: string[], flags = "is"): RegExp {
  const source = names.join("|").replaceAll(".", "\\.").replaceAll("*", "[^/]*");
  return new RegExp(`(^|/)(${source.replaceAll("{", "(").replaceAll("}", ")").replaceAll(",", "|")})$`, flags);
}

const testFolders = [
  ...["{test,tests,spec,specs,e2e,cypress}", "__{test,tests,snapshots,mocks,fixtures}__", "*{-,_}{tests,snapshots}"],
  ...["fixtures", "test{,-,_}{data,fixtures,resources,helpers,utils}", "golden{,s}", "expected", "integrationTest"],
];
const testFolder = named(testFolders);
const script = "{js,jsx,mjs,cjs,ts,tsx,mts,cts}";
const testFile = named([
  ...["*.{test,spec,test-d,cy}.*", "*_{test,tests,spec}.*", `*-{test,spec}.${script}`, `test{,s,-*}.${script}`],
  ...["test*.py", "test_*", "tests.rs", "test{,s,-*}.{sh,c,cc,cpp}", "*.{bats,feature}"],
  ...[
    "*.{snap,ambr,golden,expected}",
    "*.{approved,golden,expected}.*",
    "{expected,golden}{,_*,-*}.{txt,out,json,csv}",
  ],
]);
const jvmTest = named(["{*Test,*Tests,*TestCase,*IT,*Spec}.{java,kt,groovy,scala}"], "s");

/** What decides which tests a runner finds, and what it loads before them. */
const runnerConfig = named([
  "{jest,vitest,vite,playwright,cypress,karma,wdio,ava,nyc,web-test-runner}{,.*}.{config,conf,setup,workspace}.*",
  ...["{jest,vitest}{.,-}setup.*", "setupTests.*", ".{mocharc,taprc,nycrc,c8rc}*", "mocha.opts", "jasmine.json"],
  ...["conftest.py{,c}", "{,.}pytest.{ini,toml}", "{tox.ini,tox.toml,noxfile.py,.coveragerc}"],
  ...["{,.}nextest.toml", "junit-platform.properties", "testng.xml"],
]);
const otherConfig = named([
  // JavaScript
  ...[".{eslintrc,prettierrc,stylelintrc,oxlintrc,babelrc,swcrc}*", ".{eslint,prettier,stylelint}ignore"],
  "{eslint,prettier,stylelint,babel,webpack,rollup,esbuild,tsup,tsdown,xo}{,.*}.config.*",
  ...["{ts,js}config{,.*}.json", "{biome,deno,turbo,nx,lerna,knip}.json{,c}", "node.config.json", "bunfig.toml"],
  ...[".npmrc", ".yarnrc{,.yml}", ".pnpmfile.cjs", "{gulpfile,Gruntfile}.*", ".editorconfig"],
  // Python
  ...["{site,user}customize{,.py,.pyc}", "pyvenv.cfg", "{,.}{ruff.toml,mypy.ini,pylintrc}", ".{flake8,isort.cfg}"],
  "pyrightconfig.json",
  // Go, Rust and Java
  ...["go.work", ".golangci.*", "staticcheck.conf", ".cargo/config{,.toml}", "{,.}{clippy,rustfmt}.toml"],
  ...["build.rs", "rust-toolchain{,.toml}", "{mvnw,gradlew}", ".mvn/*", "{settings,init}.gradle{,.kts}"],
  ...["gradle.properties", "{checkstyle,pmd,spotbugs}*.xml", "build.xml"],
  // make and its kin
  ...["{,GNU}makefile{,.am,.in,.local}", "*.mk", "CMakeLists.txt", "{,.}justfile", "Taskfile.{yml,yaml}"],
]);

/** Python looks in the current folder first, so a new file with one of these names takes the place of the runner's own. */
const runnerModules = `pytest _pytest py pluggy iniconfig unittest doctest nose nose2 coverage tox nox ruff mypy flake8
  pylint black isort pyright hypothesis pygments packaging argparse ast bdb bisect cmd code codeop collections
  configparser contextlib copy dataclasses datetime decimal difflib dis enum fnmatch functools gettext glob heapq
  importlib inspect json keyword linecache locale logging opcode operator pathlib pdb platform pprint random re reprlib
  runpy shlex shutil signal string subprocess tempfile textwrap threading token tokenize tomllib traceback types typing
  uuid warnings weakref`.split(/\s+/);

/** `path` is relative to a folder that Python imports from. */
export function shadowedModule(path: string): string | undefined {
  const [, name = ""] = /^(\w+)(\.pyc?|\.[^/]*so|\/.*)?$/s.exec(path) ?? [];
  const isPlugin = /^[^/]+\.(dist|egg)-info\/entry_points\.txt$/.test(path);
  if (isPlugin) return path.slice(0, path.indexOf("/"));
  return runnerModules.includes(name) && /^\w+$|\.(pyc?|so)$/.test(path) ? name : undefined;
}

export function inTestFolder(path: string): boolean {
  return path.split("/").some((name) => testFolder.test(name));
}

export const isRunnerConfig = (path: string): boolean => runnerConfig.test(path);

/** What a file is protected as by its name alone. */
export function kindByName(path: string): Kind | undefined {
  if (runnerConfig.test(path) || otherConfig.test(path)) return "config";
  // Prose beside tests, as in a folder of specifications, decides nothing.
  if (/^(docs?\/)?specs?\/.*\.md$/is.test(path)) return undefined;
  return inTestFolder(path) || testFile.test(path) || jvmTest.test(path) ? "test" : undefined;
}

export const isCode = (path: string): boolean => /\.([cm]?[jt]sx?|py|go|rs|java|kt|c|cc|cpp|sh|bats)$/.test(path);

/** For a script or a make target: its name says that it judges the work. */
export const soundsLikeVerifier = (name: string): boolean =>
  /check|verif|test|lint|valid|assert|smoke|grade|judge|accept|(^|[^a-z])(ci|qa|e2e|spec)([^a-z]|$)/i.test(name);
