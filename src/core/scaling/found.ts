// Keeps a copy of scaling that the spec does not declare. AWS does not say that it outlasts its fleet's cancellation.
import { isAlive } from "../../model/observation.ts";
import { note, type Resource, registrationOf, servingOf } from "../../model/resource.ts";
import type { FoundScaling, Registration, TargetSettings } from "../../model/scaling.ts";
import { type ScalingSetup, same } from "../../spec/index.ts";
import { timetableOf } from "../capacity/timetable.ts";
import { newestPolicy } from "../goal.ts";
import { TIMING } from "../timing.ts";
import type { Clock, World } from "../world.ts";
import { NOT_SUSPENDED, settingsOf } from "./wanted.ts";

export function recordFoundScaling(resource: Resource, world: World): Resource {
  const serving = servingOf(resource);
  const { scaling } = world.inventory ?? {};
  if (!scaling || !serving || !isAlive(serving.observed)) return resource;
  return withFoundScaling(resource, serving.id, scaling.get(serving.id), TIMING.longestLag, world);
}

/** Before we write to their target: what they have changed or removed since the last scan must not be put back. */
export function refreshFoundScaling(
  resource: Resource,
  id: string,
  live: ScalingSetup | undefined,
  world: Clock,
): Resource {
  const serving = servingOf(resource);
  const isTheirs = resource.foundScaling?.id === id && serving?.id === id && isAlive(serving.observed);
  return isTheirs ? withFoundScaling(resource, id, live, 0, world) : resource;
}

/** We are about to deregister the fleet `id`. From then on, scaling that it lacks says nothing about its owner's wishes. */
export function takenOff(resource: Resource, id: string): Resource {
  const { foundScaling: found } = resource;
  return found?.id === id ? { ...resource, foundScaling: { ...found, id: undefined } } : resource;
}

/** Takes in a read of the fleet `id`. A target that it does not show is forgotten once `patienceMs` have passed. */
export function withFoundScaling(
  resource: Resource,
  id: string,
  live: ScalingSetup | undefined,
  patienceMs: number,
  world: Clock,
): Resource {
  const { now } = world;
  const before = resource.foundScaling;
  const last = registrationOf(resource, id);
  const found = live && undeclaredIn(resource, id, live, world);
  const isCopied = last !== undefined && last.state !== "sending" && last.state !== "due";
  const mayLag = last !== undefined && now < last.calledAt + TIMING.longestLag;
  if (before && before.id !== id && !isCopied) return resource;
  if (mayLag && (last.state === "removed" || sizeOf(found) < sizeOf(before))) return resource;

  if (found) {
    const next = { ...resource, foundScaling: found };
    const message = `${id} has scaling that its spec does not declare. Each new fleet gets a copy.`;
    // An import writes scheduled actions into the spec, and leaves them in place, suspended.
    const isDeclared = found.policies.length === 0 && newestPolicy(resource, world).autoscaling !== undefined;
    return before || isDeclared ? next : note(next, "ScalingFound", message);
  }
  // A fleet that is gone may have taken its scaling with it, which says nothing about its owner's wishes.
  if (!before || (!live && !isAlive(servingOf(resource)?.observed))) return resource;
  const { missingSince = now } = before;
  const isGone = live !== undefined || now >= missingSince + patienceMs;
  return { ...resource, foundScaling: isGone ? undefined : { ...before, missingSince } };
}

function undeclaredIn(resource: Resource, id: string, live: ScalingSetup, world: Clock): FoundScaling | undefined {
  const { foundScaling: before } = resource;
  const policy = newestPolicy(resource, world);
  const last = registrationOf(resource, id);
  const ours = [...(policy.autoscaling?.policies.map(({ name }) => name) ?? []), ...Object.keys(last?.policies ?? {})];
  const policies = live.policies.filter(({ name }) => !ours.includes(name));
  const { actions } = live;
  const { bounds } = timetableOf(policy, world.now);
  if ((bounds || last?.isDeclared) && policies.length + actions.length === 0) return undefined;
  const settings = bounds ? { ...bounds, suspended: NOT_SUSPENDED } : theirSettings(live, before, last);
  return { ...settings, id, policies, actions, tags: before?.tags };
}

/** What we registered ourselves says nothing about their wishes. What has changed since, as by a scheduled action, does. */
function theirSettings(live: ScalingSetup, before: TargetSettings | undefined, last?: Registration): TargetSettings {
  const shown = settingsOf(live);
  const written = last?.written.find((one) => same(one, shown)) ?? last?.written.at(-1);
  if (!before || !written) return shown;
  const theirs = <K extends keyof TargetSettings>(key: K): TargetSettings[K] =>
    same(shown[key], written[key]) ? before[key] : shown[key];
  return { min: theirs("min"), max: theirs("max"), suspended: theirs("suspended") };
}

function sizeOf(setup: ScalingSetup | undefined): number {
  return setup ? 1 + setup.policies.flatMap(({ alarms }) => [0, ...alarms]).length : 0;
}
