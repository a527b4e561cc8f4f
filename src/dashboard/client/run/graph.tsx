import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Outline, OutlineStep } from "../../protocol.ts";
import { Icon } from "../parts/icon.tsx";
import { stepStatuses } from "../parts/status.tsx";
import { Text } from "../parts/text.tsx";
import { draw, shapeOf } from "./layout.ts";

/** A graph shrinks to fit this far. Beyond that its words could not be read, and it scrolls. */
const leastScale = 0.75;

interface LinkProps {
  step: OutlineStep;
  href: string;
  current: boolean;
  style?: Record<string, string>;
}

function captionOf({ type, status }: OutlineStep): string {
  if (type === "done" || type === "fail") return status === "open" ? "Not reached" : "Ended here";
  const evident = ["intake", "plan", "review", "turn", "step"].includes(type);
  return evident ? stepStatuses[status] : `${stepStatuses[status]} · ${type}`;
}

export function StepLink({ step, href, current, style }: LinkProps) {
  return (
    <a class={`step is-${step.status}`} href={href} aria-current={current && "step"} style={style}>
      <Icon name={step.status} />
      <b>
        <Text>{step.label}</Text>
      </b>
      {step.tries > 1 && <span class="count">×{step.tries}</span>}
      <small>{captionOf(step)}</small>
    </a>
  );
}

export function Graph({ outline, chosen, hrefOf }: { outline: Outline; chosen: string; hrefOf(id: string): string }) {
  const drawing = useMemo(() => draw(outline), [shapeOf(outline)]);
  const { box } = drawing;
  const frame = useRef<HTMLElement>(null);
  const [room, setRoom] = useState(drawing.width);
  const scale = Math.max(leastScale, Math.min(1, room / drawing.width));
  const centre = drawing.steps[outline.steps.findIndex(({ id }) => id === chosen)];

  useLayoutEffect(() => {
    const element = frame.current as HTMLElement;
    const observer = new ResizeObserver(() => setRoom(element.clientWidth));
    observer.observe(element);
    return () => observer.disconnect();
  }, []);
  useLayoutEffect(() => {
    const element = frame.current as HTMLElement;
    if (!centre) return;
    const { scrollLeft, scrollTop, clientWidth, clientHeight } = element;
    const inSight = (at: number, half: number, from: number, size: number) =>
      at - half >= from && at + half <= from + size ? from : at - size / 2;
    element.scrollTo(
      inSight(centre.x * scale, box.width / 2, scrollLeft, clientWidth),
      inSight(centre.y * scale, box.height, scrollTop, clientHeight),
    );
  }, [centre, scale, room]);

  const px = (length: number) => `${length}px`;
  return (
    <nav ref={frame} class="graph" aria-label="Steps" style={{ "--wanted": px(drawing.width) }}>
      <div style={{ width: px(drawing.width), height: px(drawing.height), zoom: scale }}>
        <svg width={drawing.width} height={drawing.height} aria-hidden="true">
          {["taken", "untaken"].map((name) => (
            <marker
              key={name}
              id={name}
              class={name}
              viewBox="0 0 6 6"
              refX="6"
              refY="3"
              orient="auto"
              markerWidth="5"
              markerHeight="5"
            >
              <path d="M0 0 6 3 0 6z" />
            </marker>
          ))}
          {drawing.links.map(({ path, at }, index) => {
            const { taken, label } = outline.links[index] ?? {};
            const name = taken ? "taken" : "untaken";
            return (
              <g key={index} class={name}>
                <path d={path} marker-end={`url(#${name})`} />
                <text x={at.x} y={at.y}>
                  {label}
                </text>
              </g>
            );
          })}
        </svg>
        {outline.steps.map((step, index) => {
          const { x = 0, y = 0 } = drawing.steps[index] ?? {};
          const { width, height } = box;
          const style = { left: px(x - width / 2), top: px(y - height / 2), width: px(width), height: px(height) };
          return (
            <StepLink key={step.id} step={step} href={hrefOf(step.id)} current={step.id === chosen} style={style} />
          );
        })}
      </div>
    </nav>
  );
}
