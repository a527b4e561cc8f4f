import { delimiter } from "node:path";

/** A shorter "key" is a stand-in such as `ollama`, and masking it would garble ordinary text. */
const shortestKey = 8;

export const maskable = (secrets: readonly string[]): string[] =>
  secrets.filter((secret) => secret.length >= shortestKey).sort((a, b) => b.length - a.length);

export function redactor(secrets: readonly string[]): (text: string) => string {
  const keys = maskable(secrets);
  return (text) => keys.reduce((masked, key) => masked.replaceAll(key, "[redacted]"), text);
}

/** The variables of `env` that are set and hold no provider key, nor the token of a trace collector. */
export function withoutKeys(env: NodeJS.ProcessEnv, secrets: readonly string[]): Record<string, string> {
  const keys = maskable(secrets);
  const holdsKey = (name: string, value: string) =>
    /^OTEL_EXPORTER_OTLP_\w*HEADERS$/.test(name) ||
    keys.some((key) => value.includes(key)) ||
    (/key|token/i.test(name) && secrets.includes(value));
  return Object.fromEntries(
    Object.entries(env).flatMap(([name, value]) =>
      value === undefined || holdsKey(name, value) ? [] : [[name, value]],
    ),
  );
}

/**
 * The environment as it was before `npm start` or `npm exec` launched Vera. Left in, npm's additions would give a
 * user's commands Vera's own tools, and point their `npm` at Vera's package.
 */
export function userEnvironment(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  if (env.npm_execpath === undefined && env.npm_lifecycle_event === undefined) return { ...env };
  const cleaned = Object.fromEntries(
    Object.entries(env).filter(([name]) => !/^(npm_|(INIT_CWD|NODE|COLOR)$)/.test(name)),
  );
  if (env.PATH !== undefined) {
    // npm puts a run of `.bin` folders in front, and closes it with its own node-gyp folder.
    const folders = env.PATH.split(delimiter);
    const firstOther = folders.findIndex((folder) => !/(node_modules\/\.bin|node-gyp-bin)$/.test(folder));
    const leading = firstOther < 0 ? folders : folders.slice(0, firstOther);
    cleaned.PATH = folders
      .slice(leading.findLastIndex((folder) => folder.endsWith("node-gyp-bin")) + 1)
      .join(delimiter);
  }
  return cleaned;
}
