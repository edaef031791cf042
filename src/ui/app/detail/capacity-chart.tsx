import type { VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { clock, number } from "../format.ts";
import { axisTicks, fleetIds, fulfilledBy, type Sample, targetOf } from "./capacity-history.ts";

const HEIGHT = 190;
const MARGIN = { top: 12, right: 16, bottom: 24, left: 52 };
const TIME_LABELS = [
  { share: 0, anchor: "start" },
  { share: 0.5, anchor: "middle" },
  { share: 1, anchor: "end" },
] as const;

interface Props {
  samples: readonly Sample[];
  colourOf(id: string): string;
  /** The time being pointed at. */
  cursor: number | null;
  onCursor(time: number | null): void;
}

/** Fleets are stacked, so the top edge is all that runs: a gap in a replacement would dip below the target. */
export function CapacityChart({ samples, colourOf, cursor, onCursor }: Props): VNode {
  const frame = useRef<HTMLDivElement>(null);
  const [width, setWidth] = useState(600);
  useLayoutEffect(() => {
    const observer = new ResizeObserver(([entry]) => entry && setWidth(entry.contentRect.width));
    if (frame.current) observer.observe(frame.current);
    return () => observer.disconnect();
  }, []);

  const ids = fleetIds(samples);
  const start = samples[0]?.at ?? 0;
  const end = Math.max(samples.at(-1)?.at ?? 0, start + 1);
  const ticks = axisTicks(Math.max(...samples.flatMap((sample) => [fulfilledBy(sample, ids), targetOf(sample)])));
  const plotWidth = width - MARGIN.left - MARGIN.right;
  const floor = HEIGHT - MARGIN.bottom;
  const x = (time: number): number => MARGIN.left + ((time - start) / (end - start)) * plotWidth;
  const y = (value: number): number => floor - (value / Math.max(...ticks)) * (floor - MARGIN.top);
  const steps = (value: (sample: Sample) => number): string[] =>
    samples.flatMap((sample, index) =>
      [sample.at, samples[index + 1]?.at ?? end].map((time) => `${x(time)},${y(value(sample))}`),
    );
  const stacked = (count: number): string[] => steps((sample) => fulfilledBy(sample, ids.slice(0, count)));

  const point = (offset: number): void =>
    onCursor(start + Math.min(1, Math.max(0, (offset - MARGIN.left) / plotWidth)) * (end - start));
  const onKey = (event: KeyboardEvent): void => {
    const from = cursor ?? end;
    if (event.key === "ArrowLeft") onCursor(samples.findLast(({ at }) => at < from)?.at ?? start);
    if (event.key === "ArrowRight") onCursor(samples.find(({ at }) => at > from)?.at ?? null);
  };

  return (
    <div
      ref={frame}
      class="chart"
      role="slider"
      tabIndex={0}
      aria-label="Time in the capacity chart"
      aria-valuemin={start}
      aria-valuemax={end}
      aria-valuenow={cursor ?? end}
      aria-valuetext={cursor === null ? "now" : clock(cursor)}
      onKeyDown={onKey}
      onBlur={() => onCursor(null)}
      onPointerMove={(event) => point(event.clientX - event.currentTarget.getBoundingClientRect().left)}
      onPointerLeave={() => onCursor(null)}
    >
      <svg width={width} height={HEIGHT} aria-hidden="true">
        {ticks.map((tick) => (
          <g key={tick}>
            <line class="grid" x1={x(start)} x2={x(end)} y1={y(tick)} y2={y(tick)} />
            <text x={MARGIN.left - 8} y={y(tick) + 4} text-anchor="end">
              {number(tick)}
            </text>
          </g>
        ))}
        {ids.map((id, index) => (
          <polygon
            key={id}
            class={colourOf(id)}
            points={[...stacked(index + 1), ...stacked(index).reverse()].join(" ")}
          />
        ))}
        <polyline class="target" points={steps(targetOf).join(" ")} />
        {cursor !== null && <line class="cursor" x1={x(cursor)} x2={x(cursor)} y1={MARGIN.top} y2={floor} />}
        {TIME_LABELS.map(({ share, anchor }) => (
          <text key={anchor} x={MARGIN.left + share * plotWidth} y={HEIGHT - 6} text-anchor={anchor}>
            {clock(start + share * (end - start))}
          </text>
        ))}
      </svg>
    </div>
  );
}
