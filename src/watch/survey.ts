// One read of a whole region, for the scan: a call for each page, and none for each fleet.
import { describeSpotRequests } from "../aws/describe-spot-requests.ts";
import { type Ec2, FILTER_VALUES } from "../aws/ec2.ts";
import { describeInstances, describeTemplateVersions } from "../aws/instances.ts";
import { chunks } from "../lib/collections.ts";
import { byClientToken, listAll } from "../reconcile/observe.ts";
import { byLauncher, needsTemplates, volumeTagsFor } from "../reconcile/take-inventory.ts";
import type { Inventory, Sighting, TemplateVersions } from "../reconcile/world.ts";
import type { Kind } from "../spec/index.ts";
import type { SpecLookup } from "../store/documents.ts";
import { fleetIdsOf, type ResourceRecord } from "../store/record.ts";

export interface Survey {
  at: number;
  sightings: ReadonlyMap<string, Sighting>;
  byToken: ReadonlyMap<string, Sighting>;
  /** Single requests are listed by our tag. This adds any of these records' that has lost it. */
  include(records: readonly ResourceRecord[]): Promise<void>;
  inventoryFor(records: readonly ResourceRecord[], spec: SpecLookup): Promise<Inventory>;
}

export async function takeSurvey(ec2: Ec2, kind: Kind, at: number): Promise<Survey> {
  const all = await listAll(ec2, kind);
  const sightings = new Map(all.map((sighting) => [sighting.id, sighting]));
  let instances: Inventory["instances"] | undefined;
  let templates: TemplateVersions[] | undefined;
  return {
    at,
    sightings,
    byToken: byClientToken(all),
    async include(records: readonly ResourceRecord[]): Promise<void> {
      const unlisted = kind === "instance" ? records.flatMap(fleetIdsOf).filter((id) => !sightings.has(id)) : [];
      for (const ids of chunks(unlisted, FILTER_VALUES)) {
        for (const sighting of await describeSpotRequests(ec2, ids)) sightings.set(sighting.id, sighting);
      }
    },
    async inventoryFor(records: readonly ResourceRecord[], spec: SpecLookup): Promise<Inventory> {
      instances ??= byLauncher(await describeInstances(ec2, kind, "all"));
      if (records.some((record) => needsTemplates(record, spec))) templates ??= await describeTemplateVersions(ec2);
      return { instances, volumeTags: await volumeTagsFor(ec2, records, spec, instances), templates: templates ?? [] };
    },
  };
}
