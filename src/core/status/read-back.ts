import { type InstanceFacts, type Inventory, instancesOf, type ReadBack } from "../../model/observation.ts";
import { type Resource, servingOf } from "../../model/resource.ts";
import type { World } from "../world.ts";

const MAX_LISTED_INSTANCES = 2_000;

/** In a fixed order, so that an unchanged fleet gives the same digest and nothing is stored again. */
export function readBackOf(resource: Resource, inventory: Inventory, { observations }: World): ReadBack {
  const id = servingOf(resource)?.id;
  const observation = observations.get(id ?? "");
  const factsOf = (ids: readonly (string | undefined)[]): InstanceFacts[] =>
    ids
      .flatMap((fleet) => instancesOf(inventory, fleet).map(({ facts }) => facts))
      .sort((a, b) => (a.id < b.id ? -1 : 1));
  const [instances, kept] = [factsOf([id]), factsOf(resource.kept.map((fleet) => fleet.id))];
  const beyond = ({ length }: readonly InstanceFacts[]): number => Math.max(0, length - MAX_LISTED_INSTANCES);
  return {
    id,
    clientToken: observation?.clientToken,
    spec: observation?.spec,
    tags: Object.fromEntries(Object.entries(observation?.tags ?? {}).sort(([a], [b]) => (a < b ? -1 : 1))),
    instances: instances.slice(0, MAX_LISTED_INSTANCES),
    kept: kept.slice(0, MAX_LISTED_INSTANCES),
    ...(beyond(instances) + beyond(kept) > 0 && { omitted: { instances: beyond(instances), kept: beyond(kept) } }),
  };
}
