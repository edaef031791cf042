// Reads the instances of a resource's fleets, and as much about them as its specs make worth a call.
import type { Ec2 } from "../aws/ec2.ts";
import { describeTemplateVersions, describeVolumeTags } from "../aws/instances.ts";
import { sliceOf } from "../core/fleet/sweep.ts";
import { followsTemplateVersions } from "../core/fleet/templates.ts";
import { groupBy } from "../lib/collections.ts";
import type { Readers } from "../model/backend.ts";
import { isLive } from "../model/fleet.ts";
import { type InstancesByFleet, type Inventory, instancesOf } from "../model/observation.ts";
import { type FleetId, fleetIdsOf, type Resource } from "../model/resource.ts";
import type { SpecLookup } from "../store/documents.ts";

export interface Ec2Readers {
  ec2: Ec2;
  readers: Readers;
}

export async function takeInventory(ports: Ec2Readers, resource: Resource, spec: SpecLookup): Promise<Inventory> {
  const inventory = await instancesAndVolumes(ports, resource, [...fleetIdsOf(resource), ...resource.kept], spec);
  return needsTemplates(resource, spec)
    ? { ...inventory, templates: await describeTemplateVersions(ports.ec2) }
    : inventory;
}

export async function instancesAndVolumes(
  ports: Ec2Readers,
  resource: Resource,
  fleets: readonly FleetId[],
  spec: SpecLookup,
): Promise<Inventory> {
  const instances = await readInstances(ports, fleets);
  return { instances, volumeTags: await volumeTagsFor(ports.ec2, [resource], spec, instances) };
}

export async function readInstances({ readers }: Ec2Readers, fleets: readonly FleetId[]): Promise<InstancesByFleet> {
  const groups = [...groupBy(fleets, ({ backend }) => backend)];
  const found = await Promise.all(
    groups.map(([backend, some]) => readers(backend).instances(some.map(({ id }) => id))),
  );
  return new Map(found.flatMap((byFleet) => [...byFleet]));
}

/** Volumes are read only for fleets that tag them, and of each no more than a step has time for. */
export function volumeTagsFor(
  ec2: Ec2,
  resources: readonly Resource[],
  spec: SpecLookup,
  instances: InstancesByFleet,
): Promise<Inventory["volumeTags"]> {
  const slices = resources
    .flatMap(({ fleets }) => fleets.filter(isLive))
    .flatMap((fleet) => sliceOf(fleet, instancesOf({ instances }, fleet.id), { spec }).slice);
  return describeVolumeTags(
    ec2,
    slices.map(({ facts }) => facts.id),
  );
}

export function needsTemplates({ fleets, templates }: Resource, spec: SpecLookup): boolean {
  return (
    templates !== undefined || fleets.filter(isLive).some(({ applied }) => followsTemplateVersions(spec(applied.spec)))
  );
}
