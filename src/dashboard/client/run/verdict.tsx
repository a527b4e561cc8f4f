import type { GoalFacts } from "../../protocol.ts";
import { Icon } from "../parts/icon.tsx";
import { Text } from "../parts/text.tsx";
import { capital } from "../words.ts";

export function Criteria({ criteria }: Pick<GoalFacts["steps"][number], "criteria">) {
  return (
    <ul class="items">
      {criteria.map(({ id, text, met, evidence }) => (
        <li key={id}>
          <Icon name={met === undefined ? "open" : met ? "done" : "failed"} />
          <div>
            <Text>{text}</Text>
            <p class="evidence">
              <Text>{evidence}</Text>
            </p>
          </div>
          <span class="aside">{met === undefined ? "Not judged" : met ? "Met" : "Not met"}</span>
        </li>
      ))}
    </ul>
  );
}

export function Issues({ issues }: Pick<GoalFacts, "issues">) {
  return (
    <ul class="items">
      {issues.map(({ severity, summary, evidence }, at) => (
        <li key={at}>
          <Icon name={severity === "critical" ? "failed" : "waiting"} />
          <div>
            <Text>{summary}</Text>
            <p class="evidence">
              <Text>{evidence}</Text>
            </p>
          </div>
          <span class="aside">{capital(severity)} issue</span>
        </li>
      ))}
    </ul>
  );
}

export function Ruling({ ruling }: { ruling: NonNullable<GoalFacts["lastReview"]> }) {
  return (
    <div class="ruling">
      <Criteria criteria={ruling.criteria} />
      <Issues issues={ruling.issues} />
      <p>The evidence is from the Challenger, a model, with confidence {ruling.confidence}.</p>
    </div>
  );
}
