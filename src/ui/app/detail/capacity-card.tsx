import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { FleetCapacity, ResourceEvent } from "../../../api/model.ts";
import { clock, number } from "../format.ts";
import { Card, Toggle } from "../shared/parts.tsx";
import { CapacityChart } from "./capacity-chart.tsx";
import { capacityHistory, fleetIds } from "./capacity-history.ts";

const SPANS_MS = { "5m": 300_000, "1h": 3_600_000, "24h": 86_400_000, all: Infinity };
const COLOURS = 4;

interface Props {
  events: readonly ResourceEvent[];
  fleets: readonly FleetCapacity[];
  now: number;
}

export function CapacityCard({ events, fleets, now }: Props): VNode {
  const [spanMs, setSpanMs] = useState(SPANS_MS["1h"]);
  const [cursor, setCursor] = useState<number | null>(null);
  const present = { at: now, fleets };
  const samples = capacityHistory(events, present, spanMs);
  // Taken from the whole history, so a fleet keeps its colour when the span changes.
  const allIds = fleetIds(capacityHistory(events, present, Infinity));
  const colourOf = (id: string): string => `series-${allIds.indexOf(id) % COLOURS}`;
  const shown = (cursor === null ? undefined : samples.findLast(({ at }) => at <= cursor)) ?? present;
  const listed = [...new Set([...fleetIds(samples).slice(-COLOURS), ...fleetIds([shown])])];

  const spans = (
    <fieldset class="toggles" aria-label="Time span">
      {Object.entries(SPANS_MS).map(([label, ms]) => (
        <Toggle key={label} pressed={ms === spanMs} onPress={() => setSpanMs(ms)}>
          {label}
        </Toggle>
      ))}
    </fieldset>
  );
  return (
    <Card title="Capacity over time" aside={spans}>
      {samples.length < 2 ? (
        <p class="empty">No change in capacity is on record.</p>
      ) : (
        <CapacityChart samples={samples} colourOf={colourOf} cursor={cursor} onCursor={setCursor} />
      )}
      <ul class="legend" aria-live={cursor === null ? "off" : "polite"}>
        <li class="muted">
          <span class="swatch target" /> serving fleet's target{" "}
          <span class="push">{cursor === null ? "now" : clock(cursor)}</span>
        </li>
        {/* The same rows whatever is pointed at, so the page does not shift under the pointer. */}
        {listed.map((id) => {
          const fleet = shown.fleets.find((each) => each.id === id);
          return (
            <li key={id} class={fleet ? undefined : "muted"}>
              <span class={`swatch ${colourOf(id)}`} />
              <strong>{fleet?.role ?? "–"}</strong> <code>{id}</code> <span class="muted">{fleet?.state}</span>
              <span class="push">{fleet && `${number(fleet.fulfilled)} / ${number(fleet.target)}`}</span>
            </li>
          );
        })}
      </ul>
    </Card>
  );
}
