// Which tags are missing from a fleet's instances and volumes.
import { distinct, groupBy } from "../lib/collections.ts";
import { isFleetSpec, type LaunchSpecification, launchesOf, type Spec } from "../spec/index.ts";
import type { SpecLookup } from "../store/documents.ts";
import type { Slot } from "../store/record.ts";
import { missingTags, tagValue } from "./settings.ts";
import type { Inventory, LiveInstance, Tags } from "./world.ts";

export interface TagFault {
  resource: string;
  set: Tags;
  remove: string[];
  /** Someone changed it. Otherwise it is our own job: a new instance, or an edit. */
  drift: boolean;
}

export interface TagRepair {
  resources: string[];
  set: Tags;
  remove: string[];
}

export function hasVolumeTags(slot: Slot, spec: SpecLookup): boolean {
  const launches = [slot.spec, ...(slot.retagFrom ?? [])].flatMap((hash) => launchesOf(spec(hash)));
  return launches.some((launch) => Object.keys(launch.volume_tags ?? {}).length > 0);
}

export function liveInstancesOf(inventory: Inventory, id: string | undefined): LiveInstance[] {
  return (inventory.instances.get(id ?? "") ?? []).filter(({ facts }) => facts.state !== "shutting-down");
}

export function launchTime({ facts }: LiveInstance): number {
  return Date.parse(facts.launched_at ?? "") || 0;
}

export function tagFaults(slot: Slot, lookup: SpecLookup, inventory: Inventory): TagFault[] {
  const spec = lookup(slot.spec);
  const earlier = (slot.retagFrom ?? []).map(lookup);
  const edited = earlier.length > 0;
  const ignoresTags = !isFleetSpec(spec) && spec.ignore_changes.includes("tags");

  return liveInstancesOf(inventory, slot.id).flatMap((instance) => {
    const isNew = launchTime(instance) > (slot.taggedThrough ?? -1);
    const isAdopted = launchTime(instance) <= (slot.adoptedThrough ?? -1);
    const fault = (
      resource: string,
      live: Tags | undefined,
      field: "tags" | "volume_tags",
      ours: boolean,
    ): TagFault[] => {
      if (!live) return [];
      const wanted = tagsFor(spec, instance, field);
      const earlierKeys = distinct(earlier.flatMap((old) => Object.keys(tagsFor(old, instance, field))));
      const remove = earlierKeys.filter(
        (key) => tagValue(wanted, key) === undefined && tagValue(live, key) !== undefined,
      );
      const set = missingTags(live, wanted);
      return remove.length > 0 || Object.keys(set).length > 0 ? [{ resource, set, remove, drift: !ours }] : [];
    };
    // EC2 tags a fleet's instances at launch. It does not tag a single instance, or any volume.
    const instanceIsOurs = !isFleetSpec(spec) && (isNew || edited);
    return [
      ...((ignoresTags && !isNew) || isAdopted ? [] : fault(instance.facts.id, instance.tags, "tags", instanceIsOurs)),
      ...instance.volumeIds.flatMap((id) => fault(id, inventory.volumeTags.get(id), "volume_tags", isNew || edited)),
    ];
  });
}

/** The faults that we may mend, grouped so that one call serves all the resources that need the same. */
export function repairsFor(faults: readonly TagFault[], spec: Spec): TagRepair[] {
  const allowed = faults.filter((fault) => !fault.drift || spec.drift_policy === "heal");
  return [...groupBy(allowed, ({ set, remove }) => JSON.stringify([set, remove])).values()].map((group) => ({
    resources: group.map((fault) => fault.resource).sort(),
    set: group[0]?.set ?? {},
    remove: group[0]?.remove ?? [],
  }));
}

/** EC2 does not say which specification launched an instance. Where several fit, only the tags they share count. */
function tagsFor(spec: Spec, instance: LiveInstance, field: "tags" | "volume_tags"): Tags {
  if (!isFleetSpec(spec)) return spec[field] ?? {};
  const [first, ...others] = launchesOf(spec).filter((launch) => couldHaveLaunched(launch, instance));
  const shared = Object.entries(first?.[field] ?? {}).filter(([key, value]) =>
    others.every((other) => tagValue(other[field] ?? {}, key) === value),
  );
  return Object.fromEntries(shared);
}

export function lacksTags(spec: Spec, instance: LiveInstance): boolean {
  return Object.keys(missingTags(instance.tags, tagsFor(spec, instance, "tags"))).length > 0;
}

export function couldHaveLaunched(launch: LaunchSpecification, { ami, facts }: LiveInstance): boolean {
  const fits = (asked: string | undefined, actual: string | undefined): boolean =>
    asked === undefined || actual === undefined || asked === actual;
  return (
    launch.instance_type === facts.instance_type &&
    fits(launch.ami, ami) &&
    fits(launch.subnet_id, facts.subnet_id) &&
    fits(launch.availability_zone, facts.availability_zone)
  );
}
