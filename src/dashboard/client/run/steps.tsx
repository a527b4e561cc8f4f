import type { OutlineStep, RunPage } from "../../protocol.ts";
import { useKeys } from "../keys.ts";
import { Icon } from "../parts/icon.tsx";
import { Empty, Tabs } from "../parts/states.tsx";
import { stepStatuses } from "../parts/status.tsx";
import { Text } from "../parts/text.tsx";
import { Window } from "../parts/window.tsx";
import { navigate, runPath } from "../route.ts";
import { capital } from "../words.ts";
import { Graph, StepLink } from "./graph.tsx";
import { panes } from "./panes.tsx";
import type { ViewProps } from "./view.ts";

function panesOf({ kind, hasDiff }: RunPage): (keyof typeof panes)[] {
  if (kind === "session") return ["transcript"];
  return hasDiff ? ["transcript", "checks", "diff", "verdict"] : ["transcript", "checks"];
}

/** A larger graph could be neither read nor laid out quickly, so its steps are listed. */
const mostDrawn = { steps: 80, links: 240 };

/** Until the person chooses, the view follows the run. */
function busiest({ steps, latestStep }: RunPage): OutlineStep | undefined {
  return steps.findLast(({ status }) => status === "waiting") ?? steps.find(({ id }) => id === latestStep) ?? steps[0];
}

export function Steps({ run, query }: ViewProps) {
  const { runId, steps, links } = run;
  const step = steps.find(({ id }) => id === query.get("step")) ?? busiest(run);
  const paneNames = panesOf(run);
  const pane = paneNames.find((name) => name === query.get("pane")) ?? "transcript";
  const hrefOf = (id: string | undefined, name = pane) =>
    runPath(runId, "", { step: id, pane: name === "transcript" ? undefined : name });
  const position = step ? steps.indexOf(step) : 0;
  const drawn = steps.length <= mostDrawn.steps && links.length <= mostDrawn.links;
  const toStep = (by: number) => () => navigate(hrefOf((steps[position + by] ?? step)?.id), { replace: true });
  const toPane = (by: number) => () =>
    navigate(hrefOf(step?.id, paneNames.at((paneNames.indexOf(pane) + by) % paneNames.length)), { replace: true });
  useKeys({ ...(drawn && { j: toStep(1), k: toStep(-1) }), "]": toPane(1), "[": toPane(-1) });

  if (!step) return <Empty title="No step has begun yet" />;
  const Pane = panes[pane];
  const row = (at: number) => {
    const listed = steps[at] as OutlineStep;
    return <StepLink step={listed} href={hrefOf(listed.id)} current={listed === step} />;
  };
  return (
    <div class="card split">
      {drawn ? (
        <Graph outline={run} chosen={step.id} hrefOf={hrefOf} />
      ) : (
        <div class="step-list">
          <Window label="Steps" count={steps.length} start={position} row={row} />
        </div>
      )}
      <section class="panel" aria-label="The chosen step">
        <header>
          <h2>
            <Text>{step.label}</Text>
          </h2>
          <span class="status">
            <Icon name={step.status} />
            {stepStatuses[step.status]}
          </span>
          <p>
            <Text>{step.about.slice(0, 600)}</Text>
          </p>
        </header>
        <Tabs
          label="Views of the step"
          look="pills"
          tabs={paneNames.map((name) => ({
            label: capital(name),
            href: hrefOf(step.id, name),
            current: name === pane,
          }))}
        />
        <Pane key={`${step.id} ${pane}`} run={run} step={step} />
      </section>
    </div>
  );
}
