import type { VNode } from "preact";
import { overrideText } from "../../../api/capacity-text.ts";
import type { Resource, Rollout } from "../../../api/model.ts";
import { hourly, moment, number } from "../format.ts";
import { linkTo } from "../route.ts";
import { Badge, Meter, PHASE_TONES } from "../shared/parts.tsx";
import { capacity, condition, holding, isShort, obstacle, scalingFault } from "../status.ts";
import type { SortKey } from "./selection.ts";

const COLUMNS: readonly SortKey[] = ["name", "phase", "capacity", "drift", "cost"];

/** Moves the focus by that many rows, or to the first row if it is outside the table. */
export function focusRow(by: number): void {
  const links = [...document.querySelectorAll<HTMLElement>(".resources tbody a")];
  const current = links.findIndex((link) => link.matches(":focus"));
  links[current < 0 ? 0 : current + by]?.focus();
}

function onArrow(event: KeyboardEvent): void {
  if (event.key !== "ArrowDown" && event.key !== "ArrowUp") return;
  event.preventDefault();
  focusRow(event.key === "ArrowDown" ? 1 : -1);
}

export function ResourceTable(props: { rows: readonly Resource[]; sort: SortKey; onSort(sort: SortKey): void }): VNode {
  const order = props.sort === "name" ? "ascending" : "descending";
  return (
    <div class="scroller">
      <table class="resources">
        <thead>
          <tr>
            {COLUMNS.map((column) => (
              <th key={column} scope="col" class={column} aria-sort={column === props.sort ? order : undefined}>
                <button type="button" onClick={() => props.onSort(column)}>
                  {column}
                </button>
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {props.rows.map((resource) => (
            <Row key={linkTo(resource)} resource={resource} />
          ))}
        </tbody>
      </table>
    </div>
  );
}

function progressText({ old, new: fresh, draining }: Rollout): string {
  return `old ${number(old)}, new ${number(fresh)}, draining ${number(draining)}`;
}

function Row({ resource }: { resource: Resource }): VNode {
  const { kind, name, status } = resource;
  const drift = condition(resource, "Drifted");
  const trouble = status.failure ?? obstacle(resource);
  const { rollout } = status;
  const override = status.capacity?.override;
  const remark = trouble?.reason ?? (rollout ? progressText(rollout) : status.step);
  return (
    <tr>
      <th scope="row">
        <a href={linkTo(resource)} onKeyDown={onArrow}>
          {name}
        </a>{" "}
        {kind === "instance" && <span class="chip">instance</span>}
      </th>
      <td>
        <div class="row">
          <Badge tone={PHASE_TONES[status.phase]}>{status.phase}</Badge>
          {rollout?.going_back && <Badge tone="warn">going back</Badge>}
          {status.paused && <Badge tone="warn">paused</Badge>}
          {override && <Badge tone="warn">override</Badge>}
          {holding(resource, "Autoscaling") && <span class="chip">autoscaling</span>}
          {scalingFault(resource) && <Badge tone="warn">not autoscaling</Badge>}
          {holding(resource, "OnDemandFallback") && <Badge tone="warn">On-Demand fallback</Badge>}
          {remark && (
            <span class="muted" title={trouble?.message ?? rollout?.waiting_for ?? undefined}>
              {remark}
            </span>
          )}
        </div>
        {override && <div class="muted override">{overrideText(override, moment)}</div>}
      </td>
      <td>
        <Meter {...capacity(resource)} tone={isShort(resource) ? "warn" : PHASE_TONES[status.phase]} />
      </td>
      <td title={drift?.message}>
        {drift?.status === "True" ? (
          <Badge tone="warn">{drift.reason}</Badge>
        ) : (
          <span class="muted">{drift?.status === "False" ? "none" : "unknown"}</span>
        )}
      </td>
      <td class="cost" title={status.cost?.note}>
        {hourly(status.cost)}
      </td>
    </tr>
  );
}
