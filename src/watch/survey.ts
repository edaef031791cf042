// One read of a whole region, for the scan: a call for each page, and none for each fleet.
import type { Ec2 } from "../aws/ec2.ts";
import { describeInstances, describeTemplateVersions } from "../aws/instances.ts";
import { byClientToken, listAll } from "../reconcile/observe.ts";
import { byLauncher, needsTemplates, volumeTagsFor } from "../reconcile/take-inventory.ts";
import type { Inventory, Sighting, TemplateVersions } from "../reconcile/world.ts";
import type { Kind } from "../spec/index.ts";
import type { SpecLookup } from "../store/documents.ts";
import type { ResourceRecord } from "../store/record.ts";

export interface Survey {
  at: number;
  sightings: ReadonlyMap<string, Sighting>;
  byToken: ReadonlyMap<string, Sighting>;
  inventoryFor(records: readonly ResourceRecord[], spec: SpecLookup): Promise<Inventory>;
}

export async function takeSurvey(ec2: Ec2, kind: Kind, at: number): Promise<Survey> {
  const all = await listAll(ec2, kind);
  let instances: Inventory["instances"] | undefined;
  let templates: TemplateVersions[] | undefined;
  return {
    at,
    sightings: new Map(all.map((sighting) => [sighting.id, sighting])),
    byToken: byClientToken(all),
    async inventoryFor(records: readonly ResourceRecord[], spec: SpecLookup): Promise<Inventory> {
      instances ??= byLauncher(await describeInstances(ec2, kind, "all"));
      if (records.some((record) => needsTemplates(record, spec))) templates ??= await describeTemplateVersions(ec2);
      return { instances, volumeTags: await volumeTagsFor(ec2, records, spec, instances), templates: templates ?? [] };
    },
  };
}
