// One read of a whole region, for the scan: a call for each page, and none for each fleet.
import { describeTemplateVersions } from "../aws/instances.ts";
import { groupBy } from "../lib/collections.ts";
import type { InstancesByFleet, Inventory, Observation, TemplateVersions } from "../model/observation.ts";
import { fleetIdsOf, type Resource } from "../model/resource.ts";
import type { Kind } from "../spec/index.ts";
import type { SpecLookup } from "../store/documents.ts";
import { type Ec2Readers, needsTemplates, volumeTagsFor } from "../workflow/inventory.ts";
import { byClientToken, observationsOf } from "../workflow/observe.ts";
import type { CorePorts, Reading } from "../workflow/world.ts";

export type Listed = Observation & { backend: string };

export interface Survey {
  at: number;
  listed: readonly Listed[];
  /** Adds those of the resources' fleets that a listing cannot show. */
  include(resources: readonly Resource[]): Promise<void>;
  readingFor(resource: Resource): Reading;
  inventoryFor(resources: readonly Resource[], spec: SpecLookup): Promise<Inventory>;
}

/** Every fleet that may belong to a resource of this kind. */
export async function listAll({ backends, readers }: CorePorts & Ec2Readers, kind: Kind): Promise<Listed[]> {
  const lists = backends
    .filter((backend) => backend.kind === kind)
    .map(async ({ name }) => (await readers(name).list()).map((observation) => ({ ...observation, backend: name })));
  return (await Promise.all(lists)).flat();
}

/** With `hasRecords` the instances are sure to be wanted, so they are listed beside the fleets. */
export async function takeSurvey(ports: CorePorts & Ec2Readers, kind: Kind, hasRecords: boolean): Promise<Survey> {
  const { ec2, readers } = ports;
  const at = ports.now();
  const listingFleets = listAll(ports, kind);
  let instances = hasRecords ? allInstances(ports, kind) : undefined;
  // If the instances cannot be listed, `inventoryFor` reports it, and the fleets are still of use.
  const [listed] = await Promise.all([listingFleets, Promise.allSettled([instances])]);
  const byId = new Map<string, Observation>(listed.map((one) => [one.id, one]));
  const listing = byClientToken(listed);
  let templates: TemplateVersions[] | undefined;
  return {
    at,
    listed,
    async include(resources: readonly Resource[]): Promise<void> {
      const unlisted = resources.flatMap(fleetIdsOf).filter(({ id }) => !byId.has(id));
      for (const [backend, fleets] of groupBy(unlisted, (fleet) => fleet.backend)) {
        for (const one of await readers(backend).describeUnlisted(fleets.map(({ id }) => id))) byId.set(one.id, one);
      }
    },
    readingFor: ({ fleets }) => ({ observedAt: at, observations: observationsOf(fleets, byId, listing), listing }),
    async inventoryFor(resources: readonly Resource[], spec: SpecLookup): Promise<Inventory> {
      instances ??= allInstances(ports, kind);
      const byFleet = await instances;
      if (resources.some((resource) => needsTemplates(resource, spec)))
        templates ??= await describeTemplateVersions(ec2);
      return {
        instances: byFleet,
        volumeTags: await volumeTagsFor(ec2, resources, spec, byFleet),
        templates,
      };
    },
  };
}

async function allInstances({ backends, readers }: CorePorts & Ec2Readers, kind: Kind): Promise<InstancesByFleet> {
  const found = backends.filter((backend) => backend.kind === kind).map(({ name }) => readers(name).instances("all"));
  return new Map((await Promise.all(found)).flatMap((byFleet) => [...byFleet]));
}
