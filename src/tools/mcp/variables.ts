import { UsageError } from "../../base/errors.ts";
import { userEnvironment, withoutKeys } from "../../workspace/environment.ts";

const inherited = ["HOME", "LANG", "LOGNAME", "PATH", "SHELL", "TMPDIR", "USER"];
const credentialName = /auth|cookie|credential|key|pass|secret|token/i;

/** What a server's process gets without asking: enough to find its programs and its files. */
export function inheritedEnvironment(env: NodeJS.ProcessEnv, secrets: readonly string[]): Record<string, string> {
  const all = Object.entries(withoutKeys(userEnvironment(env), secrets));
  return Object.fromEntries(all.filter(([name]) => inherited.includes(name)));
}

export interface Expansion {
  values: Record<string, string>;
  /** Everything that was taken from the environment. */
  taken: string[];
  /** The values that go by the name of a credential. */
  credentials: string[];
}

/** Fills in each `${VAR}`, once: what a variable holds is never expanded. `where` names the templates in an error. */
export function expand(templates: Record<string, string>, env: NodeJS.ProcessEnv, where: string): Expansion {
  const expansion: Expansion = { values: {}, taken: [], credentials: [] };
  for (const [key, template] of Object.entries(templates)) {
    const filled = template.replace(/\$\{([A-Za-z_]\w*)\}/g, (_, variable: string) => {
      const value = env[variable];
      if (typeof value !== "string") {
        throw new UsageError("mcp_variable", `${where}.${key} uses ${variable}, which is not set. Set that variable.`);
      }
      expansion.taken.push(value.trim());
      if (credentialName.test(`${key} ${variable}`)) expansion.credentials.push(value.trim());
      return value;
    });
    expansion.values[key] = filled;
    if (credentialName.test(key)) expansion.credentials.push(filled.replace(/^(Bearer|Basic) /, "").trim());
  }
  return expansion;
}
