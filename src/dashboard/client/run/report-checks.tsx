import type { Facts, GoalFacts } from "../../protocol.ts";
import { Diff } from "../parts/diff.tsx";
import { Icon } from "../parts/icon.tsx";
import { Text } from "../parts/text.tsx";

import { capital } from "../words.ts";

type Check = GoalFacts["checks"][number];

const results = { passed: "Passed", failed: "Failed", refused: "Not allowed" };

function Result({ status }: { status: Check["before"] }) {
  return (
    <span class="status">
      <Icon name={status === undefined ? "open" : status === "passed" ? "done" : "failed"} />
      {status ? results[status] : "Not run"}
    </span>
  );
}

export function CheckTable({ checks }: Pick<GoalFacts, "checks">) {
  return (
    <table>
      <thead>
        <tr>
          {["Check", "Before", "Last run", "Counts as"].map((name) => (
            <th key={name}>{name}</th>
          ))}
        </tr>
      </thead>
      <tbody>
        {checks.map(({ command, before, after, from, worth }) => (
          <tr key={command}>
            <td>
              <code>
                <Text>{command}</Text>
              </code>
              {from === "plan" && <span class="faint"> chosen by the Planner</span>}
            </td>
            <td>
              <Result status={before} />
            </td>
            <td>
              <Result status={after} />
            </td>
            <td>{capital(worth)}</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

const remarks = {
  bent: "passes only with altered tests",
  unprotected: "passes only with altered tests, which were unprotected beforehand",
  new_tests: "runs tests that the agent wrote",
  holds: "also passes with the tests as they were",
  untouched: "has its tests unchanged",
};

export function AlteredTests({ checks }: { checks: Facts["tests"] }) {
  return (
    <ul class="items">
      {checks.map(
        ({ command, approved, tests: { verdict, files, diff } = { verdict: "untouched", files: [] } }, at) => (
          <li key={at}>
            <Icon name={verdict === "holds" ? "done" : "waiting"} />
            <div>
              <code>
                <Text>{command}</Text>
              </code>{" "}
              {remarks[verdict]}
              <p class="evidence">
                <Text>{files.join(", ")}</Text>
              </p>
              {diff && <Diff patch={diff} />}
            </div>
            {verdict === "bent" && (
              <span class="aside">{approved ? "Approved" : approved === false ? "Rejected" : "Not approved"}</span>
            )}
          </li>
        ),
      )}
    </ul>
  );
}

function wordsFor(rejection: GoalFacts["rejections"][number]): [what: string, why: string] {
  if (rejection.type === "replan") return ["The plan was given up", rejection.why];
  if (rejection.type === "check") {
    const { command, status, output } = rejection.check;
    return [
      `${command} ${status === "failed" ? "failed" : "was not allowed"}`,
      output.split("\n").slice(-4).join("\n"),
    ];
  }
  const { subject, criteria, issues, decision, confidence } = rejection.ruling;
  const reasons = [
    ...criteria.filter(({ met }) => !met).map(({ evidence }) => evidence),
    ...issues.filter(({ severity }) => severity === "critical").map(({ summary }) => summary),
    ...(decision === "replan" ? [`It was not sure enough: confidence ${confidence}.`] : []),
  ];
  return [`The Challenger refused the ${subject}`, reasons.join("\n")];
}

export function Rejections({ rejections }: Pick<GoalFacts, "rejections">) {
  return (
    <ul class="items">
      {rejections.map((rejection, at) => {
        const [what, why] = wordsFor(rejection);
        return (
          <li key={at}>
            <Icon name="failed" />
            <div>
              <Text>{what}</Text>
              <p class="evidence">
                <Text>{why}</Text>
              </p>
            </div>
            <span class="aside">
              <Text>{"step" in rejection ? rejection.step : undefined}</Text>
            </span>
          </li>
        );
      })}
    </ul>
  );
}
