import type { LessonListing } from "../protocol.ts";
import { useData } from "./api.ts";
import { Callout, Empty, Pending } from "./parts/states.tsx";
import { Text } from "./parts/text.tsx";
import { counted } from "./words.ts";

/** A lesson's file keeps code between backticks. */
function Spans({ children }: { children: string }) {
  const pieces = children.split(/`([^`]+)`/).map((piece) => <Text>{piece}</Text>);
  return <>{pieces.map((piece, at) => (at % 2 ? <code>{piece}</code> : piece))}</>;
}

export function Lessons() {
  const { data, error } = useData<LessonListing>("/lessons");
  if (!data) return <Pending error={error} />;
  return (
    <div class="page reading">
      <header class="page-head">
        <h1>Lessons</h1>
        <p>What the Challenger has found before, and looks for again</p>
      </header>
      {data.warnings.map((warning) => (
        <Callout key={warning}>
          <Text>{warning}</Text>
        </Callout>
      ))}
      {data.steps.length === 0 && (
        <Empty title="No lessons yet">
          <p>
            A review that finds a fault leaves a lesson in <code>.flow/challenger/lessons</code>. You can also write
            your own there, as a Markdown list.
          </p>
        </Empty>
      )}
      {data.steps.map(({ step, file, lessons }) => (
        <section class="card" key={file}>
          <header>
            <h2>
              <Text>{step}</Text>
            </h2>
            <code class="faint">
              <Text>{file}</Text>
            </code>
          </header>
          <ul class="items">
            {lessons.map(({ text, evidence, count, day }, at) => (
              <li key={at}>
                <div>
                  <Spans>{text}</Spans>
                  <p class="evidence">
                    <Spans>{evidence}</Spans>
                  </p>
                </div>
                <span class="aside">
                  {count > 0 ? [counted(count, "run"), day].filter(Boolean).join(" · ") : "Written by a person"}
                </span>
              </li>
            ))}
          </ul>
        </section>
      ))}
    </div>
  );
}
