import type { ComponentChildren } from "preact";
import { count, duration } from "../../../base/figures.ts";
import type { Facts, GoalFacts } from "../../protocol.ts";
import { useData } from "../api.ts";
import { Icon } from "../parts/icon.tsx";
import { Pending } from "../parts/states.tsx";
import { Text } from "../parts/text.tsx";
import { runPath } from "../route.ts";
import { price } from "../words.ts";
import { Files } from "./changes.tsx";
import { AlteredTests, CheckTable, Rejections } from "./report-checks.tsx";
import { Criteria, Issues } from "./verdict.tsx";
import type { ViewProps } from "./view.ts";

function Section({ title, note, children }: { title: string; note?: string | undefined; children: ComponentChildren }) {
  return (
    <section class="card">
      <header>
        <h2>
          <Text>{title}</Text>
        </h2>
        {note && <span class="faint">{note}</span>}
      </header>
      {children}
    </section>
  );
}

export function Report({ run }: ViewProps) {
  const { data, error } = useData<Facts>(runPath(run.runId, "facts"), run.version);
  if (!data) return <Pending error={error} />;
  const { output, goals, answers, models, outside } = data;
  const { usage } = run;
  const altered = [...data.tests, ...goals.flatMap(({ checks }) => checks.filter(({ tests }) => tests))];
  const figures = {
    Cost: `${price(usage.usd)}${outside ? " + outside agent" : ""}`,
    "Running time": duration(run.runningMs),
    "Input tokens": count(usage.inputTokens),
    "Of those, cached": count(usage.cacheReadTokens),
    "Output tokens": count(usage.outputTokens),
  };
  return (
    <div class="stack">
      <dl class="card figures">
        {Object.entries(figures).map(([name, figure]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{figure}</dd>
          </div>
        ))}
      </dl>
      {altered.length > 0 && (
        <Section title="Changes to the tests">
          <AlteredTests checks={altered} />
        </Section>
      )}
      {goals.map((goal) => (
        <Goal key={goal.name} goal={goal} />
      ))}
      {answers.length > 0 && (
        <Section title="Approvals">
          <ul class="items">
            {answers.map(({ approved, summary, reason }, at) => (
              <li key={at}>
                <Icon name={approved ? "done" : "failed"} />
                <div>
                  <Text>{summary}</Text>
                  <p class="evidence">
                    <Text>{reason}</Text>
                  </p>
                </div>
                <span class="aside">{approved ? "Approved" : "Rejected"}</span>
              </li>
            ))}
          </ul>
        </Section>
      )}
      {output !== null && (
        <Section title={run.kind === "goal" ? "The agent's closing message" : "Output"}>
          <p class="prose inset">
            <Text>{typeof output === "string" ? output : JSON.stringify(output, null, 2)}</Text>
          </p>
        </Section>
      )}
      {models.length > 0 && (
        <p class="faint">
          Models: <Text>{models.join(", ")}</Text>
        </p>
      )}
    </div>
  );
}

const standings = { accepted: "accepted", begun: "not accepted", open: "not begun" };

function Goal({ goal: { name, checks, steps, lastReview, issues, changes, rejections } }: { goal: GoalFacts }) {
  const titled = (title: string) => (name ? `${name} › ${title}` : title);
  return (
    <>
      {checks.length > 0 && (
        <Section title={titled("Checks")} note="Run by Vera">
          <CheckTable checks={checks} />
        </Section>
      )}
      {steps.length > 0 && (
        <Section title={titled("Criteria")} note="The evidence is from the Challenger, a model">
          {steps.map(({ id, status, criteria }, at) => (
            <div key={at}>
              <h3 class="group">
                <Text>{id}</Text> <span>{standings[status]}</span>
              </h3>
              <Criteria criteria={criteria} />
            </div>
          ))}
          {lastReview && <h3 class="group">Last review</h3>}
          {lastReview && <Criteria criteria={lastReview.criteria} />}
        </Section>
      )}
      {issues.length > 0 && (
        <Section title={titled("The Challenger also noted")}>
          <Issues issues={issues} />
        </Section>
      )}
      {rejections.length > 0 && (
        <Section title={titled("Rejected on the way")}>
          <Rejections rejections={rejections} />
        </Section>
      )}
      {changes && changes.length > 0 && <Files files={changes} />}
    </>
  );
}
