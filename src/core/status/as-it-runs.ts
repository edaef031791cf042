// A resource as its next owner will find it: what was applied, not what is asked for, and without our passing states.
import { capacitySettings, isCapacityField } from "../../model/capacity.ts";
import type { Serving } from "../../model/fleet.ts";
import { isAlive, type ReadBack } from "../../model/observation.ts";
import { isBlocked, isMovingInstances, isOverridden, type Resource } from "../../model/resource.ts";
import type { ScalingSetup } from "../../model/scaling.ts";
import { userTagsIn } from "../../model/tags.ts";
import { unpinned } from "../../model/templates.ts";
import {
  mutableSettingsOf,
  ownedTemplatesOf,
  type Settings,
  type Spec,
  TABLES,
  templateReferencesOf,
  withSettings,
} from "../../spec/index.ts";
import { timetableOf } from "../capacity/timetable.ts";
import { wantedCapacity } from "../capacity/wanted.ts";
import { appliedGoal, newestPolicy } from "../goal.ts";
import { NOT_SUSPENDED, settingsOf } from "../scaling/wanted.ts";
import type { Clock } from "../world.ts";

/** Launch settings are the applied spec's, policy the newest spec's, and what others may change is as last read. */
export function runningSpec(resource: Resource, fleet: Serving, readBack: ReadBack | undefined, world: Clock): Spec {
  const { attributes } = TABLES[resource.kind];
  const fieldsOf = (hash: string, isLocal: boolean): [string, unknown][] =>
    Object.entries(world.spec(hash)).filter(([name]) => (attributes[name]?.class === "local") === isLocal);
  const spec = Object.fromEntries([
    ...fieldsOf(fleet.applied.spec, false),
    ...fieldsOf(resource.desired.spec, true),
  ]) as Spec;

  const seen = readBack?.id === fleet.id ? readBack : undefined;
  const { ignored } = newestPolicy(resource, world);
  const changed = mutableSettingsOf(spec)
    .filter(({ name }) => !isCapacityField(name) && (resource.drift !== undefined || ignored.includes(name)))
    .map(({ name }) => [name, (seen?.spec as Settings | undefined)?.[name]]);
  const isCurrent = seen?.spec && resource.settled.generation === resource.desired.generation;
  const tags = isCurrent ? userTagsIn(seen.tags) : undefined;
  const settings = { ...Object.fromEntries(changed), tags, ...capacityOf(resource, fleet, world) };
  return unpinned(withSettings(spec, settings), ownedTemplatesOf(spec), resource.templates);
}

/** While we have bent or suspended the target, its bounds are those that it gets back. */
export function runningScaling(resource: Resource, id: string, live: ScalingSetup, world: Clock): ScalingSetup {
  const { foundScaling, scaling } = resource;
  const { autoscaling } = newestPolicy(resource, world);
  const isAdjusted = scaling?.some((one) => one.id === id && one.isAdjusted);
  const own = isAdjusted ? (timetableOf(newestPolicy(resource, world), world.now).bounds ?? foundScaling) : undefined;
  const settings = own ? settingsOf({ suspended: NOT_SUSPENDED, ...own }) : settingsOf(live);
  // The spec's schedules have taken over from the actions, which we keep suspended.
  if (!autoscaling) return { ...live, ...settings };
  return { ...live, ...settings, suspended: { ...settings.suspended, scheduled: false }, actions: [] };
}

export function runningNotes(
  resource: Resource,
  fleet: Serving,
  spec: Spec,
  live: ScalingSetup | undefined,
  world: Clock,
): string[] {
  const { desired, settled, failure, drift, deleting } = resource;
  const { id, applied, observed } = fleet;
  const { autoscaling } = newestPolicy(resource, world);
  const isPending = settled.generation < desired.generation && !isBlocked(resource);
  const suspended = (autoscaling && live?.actions.map(({ name }) => name)) || [];
  const { groups = {}, userData } = applied.unread ?? {};
  const borrowed = resource.templates?.find((ours) =>
    templateReferencesOf(spec).some((named) => (named.id ? named.id === ours.id : named.name === ours.name)),
  );
  return [
    deleting && "It is being deleted.",
    observed && !isAlive(observed) && `${id} is ${observed.reportedState}, so there is nothing left to import.`,
    isPending &&
      `An edit is pending: generation ${desired.generation} is not fully applied. This is ${id} as it runs now. Export it again once it has settled.`,
    isBlocked(resource) &&
      `Generation ${desired.generation} failed (${failure?.reason}). This is ${id} as it runs, without that edit's launch settings.`,
    !isPending && isMovingInstances(resource) && "A rollout is under way. Export it again once that has ended.",
    isOverridden(resource) && "An override is in force. The capacity and the scaling here are those that follow it.",
    applied.cover > 0 && "On-Demand capacity covers for a Spot shortfall. The capacity here is without that cover.",
    drift && `It has drifted from its spec. ${drift.message}`,
    borrowed &&
      `It launches a version of ${borrowed.id} that its spec does not describe. Deleting it deletes that template too, so give a group another.`,
    autoscaling && !live && "Its autoscaling is not set up at AWS yet, so it is left out.",
    suspended.length > 0 &&
      `The suspended scheduled actions ${suspended.join(", ")} are left out, as the spec took over from them. Delete them.`,
    Object.values(groups).includes(null) &&
      "The import could not read the security groups beside a public address. Add them.",
    userData && "The import could not read its user data. If it has any, add it.",
  ].filter((note) => typeof note === "string");
}

function capacityOf(resource: Resource, fleet: Serving, world: Clock): Settings {
  const { observed, applied } = fleet;
  const isOurs = isOverridden(resource) || isMovingInstances(resource) || applied.cover > 0;
  if (observed && !isOurs) return capacitySettings({ total: observed.target, onDemand: observed.onDemandTarget }, 0);
  const plain = { ...resource, override: undefined };
  return capacitySettings(wantedCapacity(plain, appliedGoal(plain, fleet, world), world), 0);
}
