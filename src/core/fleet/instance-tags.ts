// Which tags are missing from a fleet's instances and volumes.
import { chunks, distinct, groupBy } from "../../lib/collections.ts";
import type { LiveFleet } from "../../model/fleet.ts";
import { type Instance, type Inventory, instancesOf, launchTime } from "../../model/observation.ts";
import { IDS_PER_TAG_CALL, missingTags, type TagChanges, type Tags, tagValue } from "../../model/tags.ts";
import {
  blueprintsOf,
  type LaunchSpecification,
  launchesOf,
  type OwnedTemplate,
  type Policy,
  type Spec,
  templateConfigsOf,
} from "../../spec/index.ts";
import { poolsFitting } from "../rollout/weights.ts";
import type { World } from "../world.ts";

type Specs = Pick<World, "spec" | "traits">;
type TagField = "tags" | "volume_tags";

// A repair is one call, or two if it also removes tags.
const REPAIRS_PER_STEP = 10;

export interface TagFault {
  /** An instance or a volume. */
  id: string;
  changes: TagChanges;
  /** Someone changed it. Otherwise it is our own job: a new instance, or an edit. */
  isDrift: boolean;
}

export interface TagRepair {
  ids: string[];
  changes: TagChanges;
}

export function tagsVolumes({ applied, tagging }: LiveFleet, world: Pick<World, "spec">): boolean {
  const launches = [applied.spec, ...(tagging.earlier?.specs ?? [])].flatMap((hash) => blueprintsOf(world.spec(hash)));
  return launches.some((launch) => Object.keys(launch.volume_tags ?? {}).length > 0);
}

export function tagFaults(fleet: LiveFleet, policy: Policy, inventory: Inventory, world: Specs): TagFault[] {
  const spec = world.spec(fleet.applied.spec);
  const { taggedThrough = -1, adoptedThrough = -1 } = fleet.tagging;
  const earlier = (fleet.tagging.earlier?.specs ?? []).map((hash) => world.spec(hash));
  // What EC2 puts on an instance at launch comes from a launch specification, which `ignore_changes` cannot name.
  const { tagsInstances } = world.traits(spec);

  return instancesOf(inventory, fleet.id).flatMap((instance) => {
    const isNew = launchTime(instance) > taggedThrough;
    const check = (id: string, live: Tags | undefined, field: TagField, isOurJob: boolean): TagFault[] => {
      if (!live || (isOurJob && !isNew && policy.ignored.includes(field))) return [];
      const changes = changesFor(
        live,
        tagsFor(spec, instance, field),
        earlier.map((old) => tagsFor(old, instance, field)),
      );
      const isDrift = !isOurJob || !(isNew || earlier.length > 0);
      return Object.keys(changes).length > 0 ? [{ id, changes, isDrift }] : [];
    };
    const isAdopted = launchTime(instance) <= adoptedThrough;
    return [
      ...(isAdopted ? [] : check(instance.facts.id, instance.tags, "tags", !tagsInstances)),
      ...instance.volumeIds.flatMap((id) => check(id, inventory.volumeTags.get(id), "volume_tags", true)),
    ];
  });
}

/** The faults that we may mend, grouped so that one call serves all that need the same. */
export function repairsFor(faults: readonly TagFault[], heals: boolean): TagRepair[] {
  const allowed = faults.filter(({ isDrift }) => heals || !isDrift);
  return [...groupBy(allowed, ({ changes }) => JSON.stringify(changes)).values()].map((group) => ({
    ids: group.map(({ id }) => id).sort(),
    changes: group[0]?.changes ?? {},
  }));
}

/** As many as one step can make in its time. The next read shows the rest, so a large job goes on where it stopped. */
export function firstTagRepairs(repairs: readonly TagRepair[]): TagRepair[] {
  return repairs
    .flatMap(({ ids, changes }) => chunks(ids, IDS_PER_TAG_CALL).map((some) => ({ ids: some, changes })))
    .slice(0, REPAIRS_PER_STEP);
}

export function lacksTags(spec: Spec, instance: Instance): boolean {
  return Object.keys(missingTags(instance.tags, tagsFor(spec, instance, "tags"))).length > 0;
}

export function couldHaveLaunched(launch: LaunchSpecification, { ami, facts }: Instance): boolean {
  const fits = (asked: string | undefined, actual: string | undefined): boolean =>
    asked === undefined || actual === undefined || asked === actual;
  return (
    launch.instance_type === facts.instance_type &&
    fits(launch.ami, ami) &&
    fits(launch.subnet_id, facts.subnet_id) &&
    fits(launch.availability_zone, facts.availability_zone)
  );
}

function changesFor(live: Tags, wanted: Tags, earlier: readonly Tags[]): TagChanges {
  const removed = distinct(earlier.flatMap((tags) => Object.keys(tags))).filter(
    (key) => tagValue(wanted, key) === null && tagValue(live, key) !== null,
  );
  return { ...Object.fromEntries(removed.map((key) => [key, null])), ...missingTags(live, wanted) };
}

/** EC2 does not say which specification launched an instance. Where several fit, only the tags they share count. */
function tagsFor(spec: Spec, instance: Instance, field: TagField): Tags {
  const [first, ...others] = [
    ...launchesOf(spec).filter((launch) => couldHaveLaunched(launch, instance)),
    // A template tags its instances, but EC2 passes its volume tags on to no Spot instance.
    ...(field === "volume_tags" ? templatesBehind(spec, instance) : []),
  ];
  const shared = Object.entries(first?.[field] ?? {}).filter(([key, value]) =>
    others.every((other) => tagValue(other[field] ?? {}, key) === value),
  );
  return Object.fromEntries(shared);
}

/** Someone else's template counts as one without tags. An instance may be from before an edit of the image or the pools. */
function templatesBehind(spec: Spec, instance: Instance): Partial<OwnedTemplate>[] {
  const configs = templateConfigsOf(spec);
  const byPool = configs.filter((one) => poolsFitting({ ...spec, launch_template_config: [one] }, instance).length > 0);
  const byImage = byPool.filter((one) => one.launch_template && one.launch_template.ami === instance.ami);
  const likeliest = [byImage, byPool].find(({ length }) => length > 0) ?? configs;
  return likeliest.map((one) => one.launch_template ?? {});
}
