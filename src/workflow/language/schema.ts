// biome-ignore-all lint/suspicious/noTemplateCurlyInString: the descriptions quote the language's own syntax
import * as z from "zod";
import { postures } from "../../agent/policy.ts";
import { durationPattern, millisecondsOf } from "../../base/duration.ts";
import { efforts } from "../../models/types.ts";

// A message that is given to zod here is "what it must be; what to do".

const text = z.string().regex(/\S/, "must not be empty; give it a value, or remove the key");
const wholeNumber = (least: number, most = Number.MAX_SAFE_INTEGER) => z.int().min(least).max(most);
const flag = (description: string) => z.boolean().default(false).describe(description);
const target = (description: string) => text.describe(description);
const jsonSchema = z.record(z.string(), z.unknown());

/** The name of a step, a branch or an input. */
export const id = z
  .string()
  .max(64, "is longer than the limit of 64 characters; shorten it")
  .regex(
    /^[A-Za-z_]\w*$/,
    'may hold only letters, digits and "_", and not start with a digit; rename it, as in run_tests',
  )
  .regex(/^(?!(true|false|null|in|__proto__)$)/, "is a word that expressions reserve; rename it");

export const variableName = z
  .string()
  .regex(
    /^(?!__proto__$)[A-Za-z_]\w*$/,
    'is not the name of a variable; use letters, digits and "_", as in SOURCE_DIR',
  );

/** Timers overflow a little above this. */
const maxHours = 500;

const duration = (least: number) =>
  z
    .string()
    .regex(durationPattern, {
      error: ({ input = "" }) =>
        /^[\d.]+$/.test(input)
          ? `needs a unit; write ${input}s for seconds or ${input}m for minutes`
          : "must be a duration; write it like 500ms, 30s, 10m, 2h or 1h30m",
    })
    .transform(millisecondsOf)
    .refine((ms) => ms >= least, "must be more than zero; write it like 30s")
    .refine((ms) => ms <= maxHours * 3_600_000, `is longer than the limit of ${maxHours}h; shorten it`);

const tries = {
  retries: wholeNumber(0, 100).default(0).describe("How many more times to try after a failure."),
  backoff: duration(0).prefault("1s").describe("The pause before the first retry. It doubles each time."),
  timeout: duration(1).optional().describe("How long each try may take, such as `30s`, `10m` or `1h30m`."),
};

const maxVisits = wholeNumber(1, 1_000_000)
  .default(10)
  .describe("How many times a run may enter this step. One visit more fails the run.");

export const on = z.strictObject({
  success: target("The step to go to after a success.").optional(),
  failure: target("The step to go to after the last try fails. Without it, a failure fails the run.").optional(),
});

const transitions = {
  maxVisits,
  next: target("The step to go to after a success. Short for `on.success`.").optional(),
  on: on.optional().describe("Where to go after a success and after a failure."),
};

const kind = <Type extends string, Keys extends z.ZodRawShape>(type: Type, description: string, keys: Keys) =>
  z.strictObject({ type: z.literal(type).describe("The kind of step."), ...keys }).describe(description);

const agent = kind("agent", "Runs an agent. Gives `text`, and `output` where a schema is set.", {
  prompt: text.describe("What to ask. A template."),
  agent: text.optional().describe("An agent of the catalog. The keys of this step override its settings."),
  instructions: text.optional().describe("The agent's standing instructions. Plain text."),
  model: text.optional().describe("An entry of the model pool, or `provider/id`."),
  effort: z.enum(efforts).optional().describe("How hard the model reasons."),
  tools: z.array(text).optional().describe("Exactly the tools to offer. `[]` offers none."),
  posture: z.enum(postures).optional().describe("What the agent may do unasked. It is never wider than the run's."),
  maxModelCalls: wholeNumber(1).optional().describe("The most model calls that one try may make."),
  output: jsonSchema.optional().describe("A JSON Schema that the reply must fit. Expressions are checked against it."),
  ...tries,
});

const check = kind(
  "check",
  "Runs a command, and succeeds on exit 0. Gives `exitCode`, `stdout`, `stderr`, `log` and `timedOut`.",
  {
    run: text.describe("A shell command. It cannot hold `${{ }}`: data reaches it through `env` or `stdin`."),
    env: z
      .record(variableName, z.union([z.string(), z.number(), z.boolean()]))
      .optional()
      .describe("Environment variables for the command. Each value is a template."),
    stdin: z.string().optional().describe("The command's standard input. A template."),
    network: flag("Opens the sandbox's network for this command."),
    protect: flag("It must also pass with the tests as they were when the run began, or a person approves their diff."),
    repeatable: flag("Runs the command again, without asking, if a crash cut it off."),
    ...tries,
    timeout: duration(1).prefault("30m").describe("How long each try may take. A command that overruns fails."),
  },
);

const approval = kind("approval", "Waits for a person. A rejection is a failure. Gives `reason`.", {
  message: text.describe("The question. A template."),
  detail: z.string().optional().describe("What the person needs in order to decide, such as a diff. A template."),
});

const call = kind("workflow", "Runs another workflow. Gives the `output` of its `done` step.", {
  workflow: text.describe("The workflow's name. Calls nest at most 8 deep."),
  inputs: z.record(z.string(), z.unknown()).optional().describe("Its inputs. Strings in them are templates."),
  ...tries,
});

const goal = kind(
  "goal",
  "Plans, works and reviews until a goal is verified. Gives `text`, `verifiedBy` and `changes`.",
  {
    goal: text.describe("What to achieve. A template."),
    checks: z
      .array(text)
      .default([])
      .describe("Commands that must pass for the goal to be met. They cannot hold `${{ }}`."),
    ...tries,
  },
);

export const branchKinds = { agent, check, approval, workflow: call };
const branch = z.discriminatedUnion("type", [agent, check, approval, call]);

const parallel = kind(
  "parallel",
  "Runs branches at the same time. Gives `branches` by id, or with `each`, `results` in order.",
  {
    branches: z
      .record(id, branch)
      .optional()
      .describe("The branches by id: agent, check, approval or workflow, with no transitions."),
    each: text.optional().describe("An expression that gives a list. `branch` runs once for each item."),
    branch: branch.optional().describe("What `each` runs. Its expressions also see `item` and `index`."),
    concurrency: wholeNumber(1, 256).default(4).describe("How many branches run at once."),
    require: z.enum(["all", "any"]).default("all").describe("Which branches must succeed for the step to succeed."),
    failFast: flag("Stops the other branches as soon as the outcome is certain."),
    ...tries,
  },
);

export const rule = z.strictObject({
  when: text.optional().describe("An expression that gives true or false. The last rule, and only that, has none."),
  next: target("The step to go to."),
});

const withTransitions = <Keys extends z.ZodRawShape>(task: z.ZodObject<Keys>) =>
  task.extend(transitions).describe(task.description ?? "");

export const stepKinds = {
  agent: withTransitions(agent),
  check: withTransitions(check),
  decision: kind("decision", "Chooses the next step. Gives `next`.", {
    decide: z
      .array(rule)
      .min(1)
      .describe("Rules in order. The first that holds is followed, and the last is the default."),
    maxVisits,
  }),
  parallel: withTransitions(parallel),
  approval: withTransitions(approval),
  goal: withTransitions(goal),
  workflow: withTransitions(call),
  done: kind("done", "Ends the run as a success.", {
    output: z.unknown().optional().describe("The run's result: any value. Strings in it are templates."),
  }),
  fail: kind("fail", "Ends the run as a failure.", {
    message: text.optional().describe("Why it failed. A template."),
  }),
};

export const limits = z.strictObject({
  steps: wholeNumber(1).default(1000).describe("The most step visits in one run."),
  usd: z.number().positive().optional().describe("The most dollars that its model calls may cost."),
  tokens: wholeNumber(1).optional().describe("The most tokens that its model calls may use."),
  minutes: z.number().positive().optional().describe("The most minutes of running time."),
});

export const workflow = z.strictObject({
  $schema: z.string().optional().describe("Where an editor finds this schema. Vera ignores it."),
  name: z
    .string()
    .regex(
      /^(?!.*\.ya?ml$)[A-Za-z0-9][\w.-]{0,63}$/,
      'must be up to 64 letters, digits, ".", "_" and "-", with no .yaml ending; write it like fix-until-green',
    )
    .optional()
    .describe("What it is run by. The default is the file's name without its ending."),
  description: z.string().nullish().describe("What it does and when to use it. Models choose by this."),
  visable: z.boolean().default(true).describe("Whether models are told of it and may start it. A person always can."),
  visible: z.boolean().default(true).describe("The same as `visable`."),
  inputs: z
    .record(id, jsonSchema)
    .optional()
    .describe("A JSON Schema for each input. One with no `default` is required."),
  limits: limits.optional().describe("Bounds on one run."),
  start: target("The step to begin at. The default is the first.").optional(),
  steps: z.record(id, z.union(Object.values(stepKinds))).describe("The steps by id."),
});

/** The JSON Schema of a workflow file, for editors and for the manual's tables. */
export function workflowJsonSchema(): object {
  const ignored = { description: "Ignored. A place for YAML anchors." };
  const schema = z.toJSONSchema(workflow, { io: "input", target: "draft-7" });
  return { ...schema, title: "Vera workflow", patternProperties: { "^x-": ignored } };
}
