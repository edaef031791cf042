// EC2 counts an instance until it ends, so a fleet that is being reclaimed, and has been drained, still looks fulfilled.
import { sum } from "../../lib/collections.ts";
import { SLACK } from "../../model/capacity.ts";
import type { Serving } from "../../model/fleet.ts";
import { type Inventory, instancesOf, isBilled } from "../../model/observation.ts";
import { type Resource, servingOf, type UnderNotice, warnedIds } from "../../model/resource.ts";
import { unitTypeOf } from "../../spec/index.ts";
import { uncoveredTarget } from "../fleet/life.ts";
import { weightOf } from "../rollout/weights.ts";
import type { Clock } from "../world.ts";
import { fixFor, type Trouble } from "./trouble.ts";

/** Undefined if the rest make up the target, as in a scale-in, whose instances get the same notice. */
export function underNotice(resource: Resource, inventory: Inventory, world: Clock): UnderNotice | undefined {
  const fleet = servingOf(resource);
  if (!fleet?.observed || resource.notices.length === 0) return undefined;
  const ours = new Set(resource.departures.flatMap(({ why, ids }) => (why === "rollout" ? ids : [])));
  const warned = new Set(warnedIds(resource).filter((id) => !ours.has(id)));
  const all = instancesOf(inventory, fleet.id).filter(isBilled);
  const rest = all.filter(({ facts }) => !warned.has(facts.id));
  if (rest.length === all.length) return undefined;
  const spec = world.spec(fleet.applied.spec);
  // The size of a type in vCPUs or memory would take a call, so those instances are taken to be alike.
  const unitsLeft = unitTypeOf(spec)
    ? Math.round((fleet.observed.fulfilled * rest.length) / all.length)
    : Number(sum(rest.map((one) => weightOf(spec, one, { sizes: new Map() }))).toFixed(6));
  return unitsLeft + SLACK < uncoveredTarget(fleet) ? { instances: all.length - rest.length, unitsLeft } : undefined;
}

/** Losing a few instances is Spot's daily business, and needs nobody. */
export function noticeTroubles({ underNotice }: Resource, fleet: Serving): Trouble[] {
  if (!underNotice) return [];
  const { instances, unitsLeft } = underNotice;
  const target = uncoveredTarget(fleet);
  const message = `EC2 is reclaiming ${instances} of its instances, which leaves ${unitsLeft} of ${target} units.`;
  const reason = "Interrupted";
  return [{ reason, message, fix: fixFor(reason), label: "interrupted", isTentative: unitsLeft > target / 2 }];
}
