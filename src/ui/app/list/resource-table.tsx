import type { VNode } from "preact";
import { overrideText } from "../../../api/capacity-text.ts";
import type { Resource, Rollout } from "../../../api/model.ts";
import { hourly, moment, number } from "../format.ts";
import { linkTo } from "../route.ts";
import { Badges } from "../shared/badges.tsx";
import { Badge, Meter } from "../shared/parts.tsx";
import { Prose } from "../shared/prose.tsx";
import { condition, holding, toneOf, unitsOf } from "../status.ts";
import type { Selection, SortKey } from "./selection.ts";

const COLUMNS: readonly SortKey[] = ["name", "status", "capacity", "drift", "cost"];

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

interface Props {
  rows: readonly Resource[];
  selection: Selection;
  onSort(order: Pick<Selection, "sort" | "reverse">): void;
}

export function ResourceTable({ rows, selection: { sort, reverse }, onSort }: Props): VNode {
  const order = (sort === "name") !== reverse ? "ascending" : "descending";
  return (
    <table class="resources">
      <thead>
        <tr>
          {COLUMNS.map((column) => (
            <th key={column} scope="col" class={column} aria-sort={column === sort ? order : undefined}>
              <button type="button" onClick={() => onSort({ sort: column, reverse: column === sort && !reverse })}>
                {column}
              </button>
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map((resource) => (
          <Row key={linkTo(resource)} resource={resource} />
        ))}
      </tbody>
    </table>
  );
}

function progressText({ old, new: fresh, draining }: Rollout): string {
  return `old ${number(old)}, new ${number(fresh)}, draining ${number(draining)}`;
}

function remarkOf({ status: { verdict, rollout, waiting } }: Resource): string | undefined {
  if (verdict?.cause) return `${verdict.cause.reason}: ${verdict.cause.message}`;
  return rollout ? progressText(rollout) : waiting?.message;
}

function Row({ resource }: { resource: Resource }): VNode {
  const { kind, name, status } = resource;
  const drift = condition(resource, "Drifted");
  const override = status.capacity?.override;
  const remark = remarkOf(resource);
  const units = unitsOf(resource);
  return (
    <tr>
      <th scope="row">
        <a href={linkTo(resource)} onKeyDown={onArrow}>
          {name}
        </a>{" "}
        {kind === "instance" && <span class="chip">instance</span>}
      </th>
      <td class="status">
        <div class="row">
          <Badges resource={resource} />
          {override && <Badge tone="warn">override</Badge>}
          {holding(resource, "Autoscaling") && <span class="chip">autoscaling</span>}
          {holding(resource, "OnDemandFallback") && <Badge tone="warn">On-Demand fallback</Badge>}
        </div>
        {remark && (
          <div class="muted remark">
            <Prose text={remark} />
          </div>
        )}
        {override && <div class="muted remark">Override: {overrideText(override, moment)}</div>}
      </td>
      <td>{units ? <Meter {...units} tone={toneOf(resource)} /> : <span class="muted">unknown</span>}</td>
      <td class={drift?.status === "True" ? undefined : "no-drift"} title={drift?.message}>
        {drift?.status === "True" ? (
          <Badge tone="warn">{drift.reason}</Badge>
        ) : (
          <span class="muted">{drift?.status === "False" && !status.stale ? "none" : "unknown"}</span>
        )}
      </td>
      <td class="cost" title={status.cost?.note}>
        {hourly(status.cost)}
      </td>
    </tr>
  );
}
