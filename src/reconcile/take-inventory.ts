import type { Ec2 } from "../aws/ec2.ts";
import { describeInstances, describeTemplateVersions, describeVolumeTags } from "../aws/instances.ts";
import { groupBy } from "../lib/collections.ts";
import type { SpecLookup } from "../store/documents.ts";
import type { ResourceRecord } from "../store/record.ts";
import { hasVolumeTags } from "./instance-tags.ts";
import { followsTemplateVersions } from "./inventory.ts";
import type { Inventory, LiveInstance, Tags } from "./world.ts";

export function byLauncher(instances: readonly LiveInstance[]): Map<string, LiveInstance[]> {
  return groupBy(instances, (instance) => instance.requestId);
}

/** Volumes are read only for resources that tag them. */
export function volumeTagsFor(
  ec2: Ec2,
  records: readonly ResourceRecord[],
  spec: SpecLookup,
  instances: Inventory["instances"],
): Promise<Map<string, Tags>> {
  const tagged = records.flatMap(({ serving }) =>
    serving?.id && hasVolumeTags(serving, spec) ? (instances.get(serving.id) ?? []) : [],
  );
  return describeVolumeTags(
    ec2,
    tagged.map(({ facts }) => facts.id),
  );
}

export function needsTemplates({ serving }: ResourceRecord, spec: SpecLookup): boolean {
  return serving !== undefined && followsTemplateVersions(spec(serving.spec));
}

export async function instancesAndVolumes(ec2: Ec2, record: ResourceRecord, spec: SpecLookup): Promise<Inventory> {
  // The candidate's too, since it may be promoted in this very pass.
  const ids = [
    record.serving?.id,
    record.candidate?.id,
    ...record.kept,
    ...record.retiring.map((fleet) => (fleet.terminate ? undefined : fleet.id)),
  ];
  const instances = byLauncher(
    await describeInstances(
      ec2,
      record.kind,
      ids.filter((id) => id !== undefined),
    ),
  );
  const promoted = { ...record, serving: record.candidate };
  return { instances, volumeTags: await volumeTagsFor(ec2, [record, promoted], spec, instances), templates: [] };
}

export async function takeInventory(ec2: Ec2, record: ResourceRecord, spec: SpecLookup): Promise<Inventory> {
  const inventory = await instancesAndVolumes(ec2, record, spec);
  return needsTemplates(record, spec) ? { ...inventory, templates: await describeTemplateVersions(ec2) } : inventory;
}
