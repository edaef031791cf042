import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { overrideText, sourceText } from "../../../api/capacity-text.ts";
import { clearScale, scale } from "../api.ts";
import { moment, number } from "../format.ts";
import { Confirm } from "../shared/confirm.tsx";
import { Notice } from "../shared/states.tsx";
import type { DialogProps } from "./snapshot.ts";

const WHILE_PAUSED = "It is paused, so EC2 hears of this only when you resume it.";

export function ScaleDialog({ snapshot: { resource }, onClose }: DialogProps): VNode {
  const { capacity, paused } = resource.status;
  const [typed, setTyped] = useState("");
  const [duration, setDuration] = useState("");
  const units = /^\d+$/.test(typed.trim()) ? Number(typed) : undefined;
  const isBelow = units !== undefined && units < (capacity?.running ?? 0);
  const keepsExcess = units !== 0 && resource.spec.excess_capacity_termination_policy === "NoTermination";

  return (
    <Confirm
      title={`Scale ${resource.name}?`}
      verb="Scale"
      dangerous={isBelow && !keepsExcess}
      action={units === undefined ? undefined : () => scale(resource, units, duration.trim() || undefined)}
      onClose={onClose}
    >
      <p>
        {capacity &&
          `It runs ${number(capacity.running)} of ${number(capacity.wanted)}, ${sourceText(capacity.source)}. `}
        An override beats the spec, the schedule and the autoscaler, and outlasts later edits. {paused && WHILE_PAUSED}
      </p>
      <label>
        Capacity, as a whole number of units
        <input inputMode="numeric" value={typed} onInput={(event) => setTyped(event.currentTarget.value)} />
      </label>
      <label>
        For how long, such as 90m, 2h or 3d
        <input
          placeholder="Until it is cleared"
          value={duration}
          onInput={(event) => setDuration(event.currentTarget.value)}
        />
      </label>
      {isBelow && keepsExcess && (
        <Notice tone="warn" title="Its instances will keep running and billing.">
          Its `excess_capacity_termination_policy` is NoTermination. Only a scale to 0 ends them.
        </Notice>
      )}
      {isBelow && !keepsExcess && (
        <Notice tone="bad" title={`${units === 0 ? "All its" : "The excess"} instances will be terminated.`} />
      )}
    </Confirm>
  );
}

export function ClearScaleDialog({ snapshot: { resource }, onClose }: DialogProps): VNode {
  const { capacity, paused } = resource.status;
  return (
    <Confirm
      title={`Clear the override of ${resource.name}?`}
      verb="Clear override"
      action={() => clearScale(resource)}
      onClose={onClose}
    >
      {capacity?.override && <p>It is {overrideText(capacity.override, moment)}.</p>}
      <p>
        The spec, the schedule or the autoscaler sets the capacity again, which may launch or terminate instances.{" "}
        {paused && WHILE_PAUSED}
      </p>
    </Confirm>
  );
}
