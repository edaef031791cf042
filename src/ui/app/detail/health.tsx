import type { VNode } from "preact";
import { overrideText, sourceText } from "../../../api/capacity-text.ts";
import type { Condition, Resource } from "../../../api/model.ts";
import { hourly, moment, monthly, number } from "../format.ts";
import { Badge, Card, Stat, Time } from "../shared/parts.tsx";
import { Notice } from "../shared/states.tsx";
import { capacity, holding, isShort, obstacle, scalingFault, type Tone } from "../status.ts";

const HEALTHY_WHEN: Readonly<Record<Condition["type"], Condition["status"]>> = {
  Ready: "True",
  Fulfilled: "True",
  TemplateCurrent: "True",
  CleanedUp: "True",
  Autoscaling: "True",
  Drifted: "False",
  Contested: "False",
  Paused: "False",
  OnDemandFallback: "False",
};

export function Warnings({ resource }: { resource: Resource }): VNode {
  const { failure, paused } = resource.status;
  const unready = obstacle(resource);
  const drift = holding(resource, "Drifted");
  const contest = holding(resource, "Contested");
  const fallback = holding(resource, "OnDemandFallback");
  const unscaled = scalingFault(resource);
  const override = resource.status.capacity?.override;
  return (
    <>
      {failure && (
        <Notice tone="bad" title={`Generation ${failure.generation} failed: ${failure.reason}.`}>
          {failure.message}
          {failure.retry_at && (
            <div>
              The next attempt is at <Time at={failure.retry_at} />.
            </div>
          )}
        </Notice>
      )}
      {unready && (
        <Notice tone="warn" title={`Not ready: ${unready.reason}.`}>
          {unready.message}
        </Notice>
      )}
      {paused && (
        <Notice tone="warn" title="Paused.">
          Nothing is written to EC2: submissions wait and drift is not healed.
        </Notice>
      )}
      {override && (
        <Notice tone="warn" title="Override.">
          The capacity is {overrideText(override, moment)}.
        </Notice>
      )}
      {unscaled && (
        <Notice tone="warn" title={`Not autoscaling: ${unscaled.reason}.`}>
          {unscaled.message}
        </Notice>
      )}
      {drift && (
        <Notice tone="warn" title={`Drifted: ${drift.reason}.`}>
          {drift.message}
        </Notice>
      )}
      {contest && (
        <Notice tone="bad" title="Contested.">
          {contest.message}
        </Notice>
      )}
      {resource.omitted?.map(({ path, count }) => (
        <Notice key={path} tone="idle" title="Too large to show whole.">
          {number(count)} left out of <code>{path}</code>.
        </Notice>
      ))}
      {fallback && (
        <Notice tone="warn" title="On-Demand fallback.">
          {fallback.message}
        </Notice>
      )}
    </>
  );
}

export function Figures({ resource }: { resource: Resource }): VNode {
  const { generation, status } = resource;
  const { cost, observed } = status;
  const { fulfilled, target } = capacity(resource);
  const onDemand = observed?.on_demand_fulfilled_capacity;
  const source = status.capacity && resource.kind === "fleet" && sourceText(status.capacity.source);
  const measure =
    [source, onDemand && `${number(onDemand)} On-Demand`].filter(Boolean).join(", ") || "fulfilled against target";
  const behind = status.observed_generation !== generation;
  const states = [observed?.spot_request_state, observed?.activity_status].filter(Boolean);
  return (
    <dl class="stats">
      <Stat label="Capacity" note={status.rollout ? "ready against wanted" : measure}>
        <span class={isShort(resource) ? "ink warn" : undefined}>
          {number(fulfilled)} / {number(target)}
        </span>
      </Stat>
      <Stat label="Cost" note={cost?.note ?? (cost?.hourly_usd ? monthly(cost.hourly_usd) : undefined)}>
        {hourly(cost)}
      </Stat>
      <Stat label="Generation" note={behind ? "not reconciled yet" : "reconciled"}>
        {generation}
      </Stat>
      <Stat label="Serving request" note={states.join(", ")}>
        <code>{status.id ?? "none"}</code>
      </Stat>
    </dl>
  );
}

export function Conditions({ conditions }: { conditions: readonly Condition[] }): VNode {
  return (
    <Card title="Conditions">
      {conditions.length === 0 && <p class="empty">None yet.</p>}
      <ul class="conditions">
        {conditions.map((each) => (
          <li key={each.type}>
            <div class="row">
              <strong>{each.type}</strong>
              <span class="muted">{each.reason}</span>
              <Badge tone={toneOf(each)}>{each.status}</Badge>
            </div>
            {each.message && <p class="muted">{each.message}</p>}
          </li>
        ))}
      </ul>
    </Card>
  );
}

function toneOf({ type, status }: Condition): Tone {
  if (status === "Unknown") return "idle";
  return status === HEALTHY_WHEN[type] ? "good" : "warn";
}
