import type { VNode } from "preact";
import { overrideText, sourceText } from "../../../api/capacity-text.ts";
import type { Cause, Condition, Resource } from "../../../api/model.ts";
import { hourly, moment, monthly, number } from "../format.ts";
import { Badge, Card, Stat } from "../shared/parts.tsx";
import { Prose } from "../shared/prose.tsx";
import { Notice, Omissions } from "../shared/states.tsx";
import { type Tone, unitsOf } from "../status.ts";

const HEALTHY_WHEN_FALSE: readonly Condition["type"][] = ["Drifted", "Contested", "Paused", "OnDemandFallback"];
const TROUBLES: Readonly<Record<Condition["type"], string>> = {
  Ready: "Not ready",
  Fulfilled: "Short",
  TemplateCurrent: "Older template",
  CleanedUp: "Not cleaned up",
  Autoscaling: "Not autoscaling",
  Drifted: "Drifted",
  Contested: "Contested",
  Paused: "Paused",
  OnDemandFallback: "On-Demand fallback",
};

/** Above the tabs, so that nothing that is wrong is below the fold. The causes come before these. */
export function Warnings({
  resource,
  causes = [],
}: {
  resource: Resource;
  causes: readonly Cause[] | undefined;
}): VNode {
  const { conditions, failure, verdict, capacity, stale, observed_at } = resource.status;
  const said = [verdict?.cause, ...causes].map((cause) => cause?.message).join(" ");
  // Work under way is not ready, and the shortfall is in the figures.
  const isRoutine = ({ type }: Condition): boolean =>
    type === "Fulfilled" || (type === "Ready" && verdict?.level === "busy");
  return (
    <>
      {stale && (
        <Notice
          tone="bad"
          title={`Not live: EC2 was ${observed_at ? `last read at ${moment(observed_at)}` : "never read"}.`}
        >
          The figures below may no longer hold.
        </Notice>
      )}
      {conditions
        .filter((each) => toneOf(each) === "warn" && !isRoutine(each))
        .map((each) => (
          <Trouble key={each.type} condition={each} said={said} />
        ))}
      {failure?.retry_at && (
        <Notice tone="idle" title={`Generation ${failure.generation} is tried again at ${moment(failure.retry_at)}.`} />
      )}
      {capacity?.override && (
        <Notice tone="warn" title="Override.">
          The capacity is {overrideText(capacity.override, moment)}.
        </Notice>
      )}
      <Omissions omitted={resource.omitted} />
    </>
  );
}

/** A condition may repeat a cause and add to it, as that the old fleet keeps serving. */
function Trouble({ condition: { type, message }, said }: { condition: Condition; said: string }): VNode | null {
  const rest = message
    .split(/(?<=\.) /)
    .filter((sentence) => !said.includes(sentence))
    .join(" ");
  if (rest === "") return null;
  if (rest !== message) return <Notice tone="idle" title={rest} />;
  return (
    <Notice tone="warn" title={`${TROUBLES[type]}.`}>
      {message}
    </Notice>
  );
}

export function Figures({ resource }: { resource: Resource }): VNode {
  const { generation, status } = resource;
  const { capacity, cost, observed, instances } = status;
  const units = unitsOf(resource);
  const measure =
    typeof capacity?.ready === "number" ? "ready against wanted" : capacity && sourceText(capacity.source);
  const others = Object.entries({ kept: instances?.kept, stopped: instances?.stopped }).filter(([, count]) => count);
  const behind = status.observed_generation !== generation;
  const states = [observed?.spot_request_state, observed?.activity_status].filter(Boolean);
  return (
    <dl class="stats">
      <Stat label="Capacity" note={measure}>
        {units ? `${number(units.have)} / ${number(units.wanted)}` : "unknown"}
      </Stat>
      <Stat label="Instances" note={["billed", ...others.map(([what, count]) => `${count} ${what}`)].join(", ")}>
        {instances ? number(instances.billed) : "unknown"}
      </Stat>
      <Stat label="Cost" note={cost?.note ?? (cost?.hourly_usd ? monthly(cost.hourly_usd) : undefined)}>
        {hourly(cost)}
      </Stat>
      <Stat label="Generation" note={status.failure ? "failed" : behind ? "not reconciled yet" : "reconciled"}>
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
            {each.message && (
              <p class="muted">
                <Prose text={each.message} />
              </p>
            )}
          </li>
        ))}
      </ul>
    </Card>
  );
}

function toneOf({ type, status }: Condition): Tone {
  if (status === "Unknown") return "idle";
  return (status === "False") === HEALTHY_WHEN_FALSE.includes(type) ? "good" : "warn";
}
