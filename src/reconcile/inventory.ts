// What follows from the list of a fleet's instances.
import type { Instance, Pool } from "../api/model.ts";
import { groupBy } from "../lib/collections.ts";
import { isFleetSpec, type Spec } from "../spec/index.ts";
import { digest } from "../store/format.ts";
import type { ResourceRecord, Slot } from "../store/record.ts";
import { recordDrift } from "./drift.ts";
import { launchTime, liveInstancesOf, repairsFor, tagFaults } from "./instance-tags.ts";
import { isAlive } from "./slot.ts";
import { heldUntil, TIMING } from "./timing.ts";
import type { Inventory, LiveInstance, Pass, Progress, Tags, World } from "./world.ts";

const MAX_LISTED_INSTANCES = 2_000;

/** The read-back that is too large for the record. */
export interface Detail {
  id?: string;
  clientToken?: string;
  spec?: Spec;
  tags: Tags;
  instances: Instance[];
  kept: Instance[];
}

/** `pending`: the instances are not as they should be yet, so a new generation has not settled. */
export type Upkeep = Omit<Progress, "phase"> & { pending?: boolean };

export function tendInstances(pass: Pass, inventory: Inventory): Upkeep {
  const { record, world, now } = pass;
  const slot = record.serving;
  const instances = liveInstancesOf(inventory, slot?.id);
  record.kept = record.kept.filter((id) => liveInstancesOf(inventory, id).length > 0);
  record.pools = poolsOf(instances);
  record.outdatedTemplates = slot && outdatedTemplates(world.spec(slot.spec), instances, inventory);
  if (!slot || !isAlive(slot.seen)) return {};

  const justFulfilled = now < (slot.firstFulfilledAt ?? 0) + TIMING.staleRead;
  if (justFulfilled && instances.length === 0 && (slot.seen?.fulfilled ?? 0) > 0)
    return { pending: true, wakeAt: now + 1_000 };
  return tendTags(pass, slot, instances, inventory);
}

function tendTags(pass: Pass, slot: Slot, instances: readonly LiveInstance[], inventory: Inventory): Upkeep {
  const { record, world, now } = pass;
  const faults = tagFaults(slot, world.spec, inventory);
  const repairs = repairsFor(faults, world.spec(slot.spec));
  const { lastTagging } = slot;
  // The very repairs that we just made: the read is stale.
  if (
    lastTagging &&
    repairs.length > 0 &&
    lastTagging.digest === digest(repairs) &&
    world.observedAt < lastTagging.at + TIMING.staleRead
  ) {
    pass.drifting ||= record.drift !== undefined;
    return { wakeAt: now + 2_000 };
  }
  const drifted = faults.filter((fault) => fault.drift);
  if (drifted[0] && !pass.drifting) {
    const others = drifted.length > 1 ? ` and ${drifted.length - 1} more` : "";
    const keys = Object.keys(drifted[0].set).slice(0, 5).join(", ");
    recordDrift(pass, {
      reason: "InstanceTagsChanged",
      message: `Tags (${keys}) are missing or changed on ${drifted[0].resource}${others}.`,
    });
  }
  if (repairs.length > 0) {
    const held = heldUntil(record.backoffs.tag, now);
    return record.paused || held !== undefined ? { wakeAt: held } : { step: "TagInstances", pending: true };
  }
  record.backoffs.tag = undefined;
  if (world.observedAt > (slot.retagUntil ?? 0)) Object.assign(slot, { retagFrom: undefined, retagUntil: undefined });
  // A pending instance may not have its volumes yet.
  const started = instances.filter(({ facts }) => facts.state !== "pending");
  if (started.length === instances.length && started.length > 0) {
    slot.taggedThrough = started.reduce(
      (latest, instance) => Math.max(latest, launchTime(instance)),
      slot.taggedThrough ?? 0,
    );
  }
  return {};
}

function poolsOf(instances: readonly LiveInstance[]): Pool[] {
  const billed = instances.map(({ facts }) => facts).filter(({ state }) => state === "pending" || state === "running");
  const pools = groupBy(billed, (facts) => `${facts.instance_type} ${facts.availability_zone} ${facts.lifecycle}`);
  return [...pools.keys()].sort().flatMap((key) => {
    const [first, ...others] = pools.get(key) ?? [];
    if (!first) return [];
    return {
      instance_type: first.instance_type,
      availability_zone: first.availability_zone ?? "",
      lifecycle: first.lifecycle,
      count: others.length + 1,
    };
  });
}

export function followsTemplateVersions(spec: Spec): boolean {
  return (
    isFleetSpec(spec) &&
    (spec.launch_template_config ?? []).some((config) => config.launch_template_specification.version?.startsWith("$"))
  );
}

/** A template change reaches only instances launched after it. */
function outdatedTemplates(
  spec: Spec,
  instances: readonly LiveInstance[],
  { templates }: Inventory,
): string | undefined {
  const configs = isFleetSpec(spec) ? (spec.launch_template_config ?? []) : [];
  const outdated = instances.flatMap(({ templateId, facts }) => {
    const template = templates.find(({ id }) => id === templateId);
    const wanted = configs
      .map((config) => config.launch_template_specification)
      .filter(({ id, name }) => (id ? id === templateId : !template || name === template.name))
      .map(({ version }) => (version === "$Latest" || version === "$Default" ? template?.[version] : version));
    const running = facts.launch_template_version;
    return running === undefined || wanted.includes(running) || wanted.includes(undefined)
      ? []
      : [{ running, wanted: wanted[0] }];
  });
  const [first] = outdated;
  if (!first) return undefined;
  const next = first.wanted ? `; new ones get version ${first.wanted}` : ", of a template that is no longer used";
  return `${outdated.length} of ${instances.length} instances run the older launch template version ${first.running}${next}. Taint the fleet to replace them.`;
}

export function detailOf(record: ResourceRecord, world: World, inventory: Inventory): Detail {
  const id = record.serving?.id;
  const sighting = id === undefined ? undefined : world.sightings.get(id);
  const listed = (ids: readonly (string | undefined)[]): Instance[] =>
    ids
      .flatMap((fleet) => liveInstancesOf(inventory, fleet).map(({ facts }) => facts))
      .sort((a, b) => (a.id < b.id ? -1 : 1))
      .slice(0, MAX_LISTED_INSTANCES);
  const tags = Object.fromEntries(Object.entries(sighting?.tags ?? {}).sort(([a], [b]) => (a < b ? -1 : 1)));
  return {
    id,
    clientToken: sighting?.clientToken,
    spec: sighting?.spec,
    tags,
    instances: listed([id]),
    kept: listed(record.kept),
  };
}
