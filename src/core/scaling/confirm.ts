// Holds what Application Auto Scaling shows against what we have written. Only declared scaling can drift.
import { SCALING } from "../../model/repairs.ts";
import type { Resource } from "../../model/resource.ts";
import type { Registration } from "../../model/scaling.ts";
import { isSameAlarm, isSamePolicy, type ScalingPolicy, type ScalingSetup, same } from "../../spec/index.ts";
import { newestPolicy } from "../goal.ts";
import { TIMING } from "../timing.ts";
import type { World } from "../world.ts";
import { dueForScaling } from "./needs.ts";
import { digestOf, scalableFleets, settingsOf, type WantedScaling, wantedScaling } from "./wanted.ts";

const LONGEST_RESEND_MS = 3_600_000;

export function confirmScaling(resource: Resource, world: World): Resource {
  if (!resource.scaling) return resource;
  const scalable = scalableFleets(resource, world).map(({ id }) => id);
  const scaling = resource.scaling
    .map((registration) => compared(resource, forgetful(registration, world.now), world))
    .filter(
      (one) => one.state !== "removed" || one.doubtUntil || (scalable.includes(one.id) && mayLag(one, world.now)),
    );
  const next = { ...resource, scaling: scaling.length > 0 ? scaling : undefined };
  const isDone = next.backoffs.scaling && dueForScaling(next, world).length === 0;
  return isDone ? { ...next, backoffs: { ...next.backoffs, scaling: undefined } } : next;
}

function mayLag({ calledAt }: Registration, now: number): boolean {
  return now < calledAt + TIMING.longestLag;
}

/** Drops what no read can show any more. */
function forgetful(registration: Registration, now: number): Registration {
  if (mayLag(registration, now)) return registration;
  const policies = Object.entries(registration.policies).filter(([, digest]) => digest !== null);
  return { ...registration, written: registration.written.slice(-1), policies: Object.fromEntries(policies) };
}

function compared(resource: Resource, registration: Registration, world: World): Registration {
  const { id, state, at, tries, written } = registration;
  const { observedAt, now, inventory } = world;
  if (!inventory?.scaling || (state !== "sent" && state !== "seen") || observedAt < at) return registration;
  const wanted = wantedScaling(resource, id, world);
  if (!wanted?.declared || digestOf(wanted) !== registration.digest) return registration;
  const live = inventory.scaling.get(id);
  const drift = differenceOf(wanted, live);
  if (!drift)
    return state === "seen" ? { ...registration, drift } : { ...registration, state: "seen", at: now, tries: 0, drift };

  // Each round that does not show gets longer than the last, in case AWS echoes something in a way that we misread.
  const patience = Math.min(LONGEST_RESEND_MS, TIMING.staleRead * 2 ** Math.max(0, tries - 1));
  const isEarlier = live && written.slice(0, -1).some((one) => same(one, settingsOf(live)));
  if (observedAt < at + patience || (state === "seen" && isEarlier)) return registration;
  if (state === "sent") return { ...registration, state: "due" };
  const { heals, conceded } = newestPolicy(resource, world);
  return { ...registration, drift, state: heals && !conceded?.includes(SCALING) ? "due" : state };
}

function differenceOf({ target, declared = [] }: WantedScaling, live: ScalingSetup | undefined): string | undefined {
  if (!live) return "The scalable target is gone.";
  const differences = [
    live.min !== target.min && `min_capacity is ${live.min} and should be ${target.min}`,
    live.max !== target.max && `max_capacity is ${live.max} and should be ${target.max}`,
    !same(live.suspended, target.suspended) && "scaling has been suspended or resumed",
    ...declared.map((policy) => policyDifference(policy, live.policies)),
  ].filter((one) => typeof one === "string");
  return differences.length > 0 ? `In autoscaling, ${differences.slice(0, 5).join("; ")}.` : undefined;
}

function policyDifference(
  { name, definition, alarms }: ScalingPolicy,
  live: readonly ScalingPolicy[],
): string | undefined {
  const shown = live.find((one) => one.name === name);
  if (!shown) return `the policy ${name} is gone`;
  if (!isSamePolicy(definition, shown.definition)) return `the policy ${name} has been changed`;
  const fires = alarms.every((alarm) => shown.alarms.some((one) => isSameAlarm(alarm.definition, one.definition)));
  return fires ? undefined : `the alarm of the policy ${name} is gone or has been changed`;
}
