import { sum } from "../../lib/collections.ts";
import { type InstanceFacts, type Inventory, instancesOf, type ReadBack } from "../../model/observation.ts";
import { fleetIdsOf, type Resource, servingOf } from "../../model/resource.ts";
import type { World } from "../world.ts";

export const MAX_LISTED_INSTANCES: number = 2_000;

/** In a fixed order, so that an unchanged fleet gives the same digest and nothing is stored again. */
export function readBackOf(resource: Resource, inventory: Inventory, { observations }: World): ReadBack {
  const id = servingOf(resource)?.id;
  const observation = observations.get(id ?? "");
  const factsOf = (ids: readonly (string | undefined)[]): InstanceFacts[] =>
    ids
      .flatMap((fleet) => instancesOf(inventory, fleet).map(({ facts }) => facts))
      .sort((a, b) => (a.id < b.id ? -1 : 1));
  const keptIds = resource.kept.map((fleet) => fleet.id);
  const otherIds = fleetIdsOf(resource).flatMap((fleet) => (fleet.id === id ? [] : fleet.id));
  const lists = { instances: factsOf([id]), kept: factsOf(keptIds), others: factsOf(otherIds) };
  const listed = (list: readonly InstanceFacts[]): InstanceFacts[] => list.slice(0, MAX_LISTED_INSTANCES);
  const beyond = (list: readonly InstanceFacts[]): number => list.length - listed(list).length;
  const byFleet = <T>(ids: string[], list: InstanceFacts[], show: (facts: InstanceFacts) => T): Record<string, T[]> => {
    const shown = new Set(listed(list));
    return Object.fromEntries(
      ids.map((one) => [
        one,
        factsOf([one])
          .filter((facts) => shown.has(facts))
          .map(show),
      ]),
    );
  };
  const omitted = { instances: beyond(lists.instances), kept: beyond(lists.kept), others: beyond(lists.others) };
  return {
    id,
    clientToken: observation?.clientToken,
    spec: observation?.spec,
    tags: Object.fromEntries(Object.entries(observation?.tags ?? {}).sort(([a], [b]) => (a < b ? -1 : 1))),
    instances: listed(lists.instances),
    kept: listed(lists.kept),
    ...(keptIds.length > 0 && { keptBy: byFleet(keptIds, lists.kept, (facts) => facts.id) }),
    ...(otherIds.length > 0 && { others: byFleet(otherIds, lists.others, (facts) => facts) }),
    ...(sum(Object.values(omitted)) > 0 && { omitted }),
  };
}
