import * as z from "zod";
import { postures } from "../agent/policy.ts";
import { similar } from "../base/spelling.ts";
import { apis } from "../models/settings.ts";
import { efforts } from "../models/types.ts";
import { serverName } from "../tools/mcp/settings.ts";
import { problemsShown } from "./config-problems.ts";

function adviceFor(key: string, known: string[]): string {
  if (/^api[-_]?key$/i.test(key)) {
    return 'unknown key; put the API key in an environment variable, and name that in the provider\'s "apiKeyEnv"';
  }
  const [closest] = similar(key, known);
  return closest ? `unknown key; did you mean "${closest}"?` : `unknown key; the keys here are ${known.join(", ")}`;
}

/** An object with fixed keys. zod reports all unknown keys as one issue, whose message here has a line for each. */
const section = <Shape extends z.ZodRawShape>(shape: Shape) =>
  z.strictObject(shape, {
    error: (issue) =>
      issue.code === "unrecognized_keys"
        ? issue.keys
            .slice(0, problemsShown)
            .map((key) => adviceFor(key, Object.keys(shape)))
            .join("\n")
        : undefined,
  });

/** Text pasted from a web page can hold characters that nobody sees, and that would keep a deny rule from matching. */
const text = z
  .string()
  .regex(/\S/, "must not be empty")
  .regex(/^[^\u00a0\u202f\u200b\ufeff]*$/, "holds a no-break or zero-width space; type it again");
const modelName = z.string().trim().min(1, "must not be empty");
const modelId = z.string().regex(/^[^/\s]+\/\S(.*\S)?$/, 'must have the form "provider/id"');
const address = z.url({ protocol: /^https?$/, error: "must be an address that starts with http:// or https://" });
const databaseAddress = text.regex(/^postgres(ql)?:\/\//, "must be an address that starts with postgres://");
const dollars = z.number().nonnegative();
const count = z.number().int("must be a whole number").positive();
const path = text.refine((value) => !/^(\$|%\w+%|~[^/])/.test(value), 'only "~/" is expanded; write the path out');

/** Some providers' keys are also valid names, but no name is this long without a break or in mixed case. */
const looksLikeKey = (value: string) =>
  /[A-Za-z0-9]{24}/.test(value) || (value.length >= 32 && /[a-z]/.test(value) && /[A-Z]/.test(value));

const variableName = z
  .string()
  .refine(
    (value) => /^[A-Za-z_]\w*$/.test(value) && !looksLikeKey(value),
    "must be the name of an environment variable, such as LOCAL_KEY, and not its value",
  );

const poolEntry = section({
  model: modelId,
  effort: z.enum(efforts).optional(),
  fallback: z.array(modelName).optional(),
});
const outsideAgent = section({ command: z.array(z.string()).min(1, "must name a program") });
const roles = section({
  planner: modelName,
  worker: z.union([modelName, outsideAgent], 'must be a model or { "command": [...] }'),
  challenger: modelName,
}).partial();
const provider = section({ api: z.enum(apis), baseUrl: address, apiKeyEnv: variableName }).partial();
const price = section({
  input: dollars,
  output: dollars,
  cacheRead: dollars.optional(),
  cacheWrite: dollars.optional(),
});
const sandbox = section({
  network: z.boolean(),
  env: z.array(variableName),
  read: z.array(path),
  write: z.array(path),
  hide: z.array(path),
}).partial();
const mcpUse = {
  access: z.enum(["read", "external"]).optional(),
  readTools: z.array(text).optional(),
  timeoutSeconds: z.number().positive().max(86_400).optional(),
  startTimeoutSeconds: z.number().positive().max(3600).optional(),
};
const mcpServer = z.union(
  [
    section({
      command: text,
      args: z.array(z.string()).optional(),
      env: z.record(text, z.string()).optional(),
      ...mcpUse,
    }),
    section({ url: address, headers: z.record(text, z.string()).optional(), ...mcpUse }),
  ],
  'must be an object with "command" or "url"',
);

export const configSchema = section({
  $schema: z.string(),
  model: modelName,
  models: z.record(text, poolEntry),
  roles,
  providers: z.record(text, provider),
  prices: z.record(modelId, price),
  limits: z.record(modelId, section({ contextTokens: count, maxOutputTokens: count }).partial()),
  posture: z.enum(postures),
  allow: z.array(text),
  deny: z.array(text),
  sandbox: z.union([z.literal("off"), sandbox], 'must be "off" or an object'),
  checks: z.array(text),
  protect: z.array(text),
  setup: text,
  notify: text,
  budget: section({ usd: z.number().positive(), tokens: count, minutes: z.number().positive() }).partial(),
  background: section({ concurrency: count }).partial(),
  mcpServers: z.record(z.string().regex(serverName.pattern, serverName.rule), mcpServer),
  cluster: section({ temporal: text, postgres: databaseAddress, gitRemote: text, queue: text }).partial(),
}).partial();

/** The shape of a config file, and of the SDK's `config` option. */
export type ConfigFile = z.infer<typeof configSchema>;
