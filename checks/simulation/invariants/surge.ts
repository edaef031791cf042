// We never ask EC2 for more than the wanted capacity and the surge. Judged from the simulator's fleets.
import { SECOND } from "../clock.ts";
import type { Act, Holding } from "../ledger.ts";
import type { World } from "../world.ts";
import { wantedRange } from "./wanted.ts";

/** Without the fallback's cover, which only stands in for Spot units that are missing. */
export function askedOf({ platform }: World, { id, shape, live }: Holding): number {
  const fleet = platform.simulator.fleet(id);
  return fleet && live ? fleet.targetCapacity - Math.max(0, fleet.onDemandTargetCapacity - shape.onDemand) : 0;
}

/** After a call that has made `raised`, or given it a higher target. */
export function checkSurge(world: World, raised: Holding, act: Act): void {
  const { ledger, timeline, climate } = world;
  const { shape } = raised;
  // A call that hung can land after its resource is gone. The leak check sees that the scan cancels the fleet.
  if (world.records.current(shape.resource)?.record.uid !== raised.uid) return;
  // A fleet that someone else has resized or cancelled takes room that we did not ask for.
  const family = ledger
    .of(shape.resource)
    .filter(({ uid, cancelSent, meddled }) => uid === raised.uid && !cancelSent && !meddled.has("life"));
  if (askedOf(world, raised) === 0 || family.some(({ meddled }) => meddled.has("capacity"))) return;

  // While EC2 refuses cancels, the service's capacity comes before the ceiling.
  const { fleets = [] } = world.records.current(shape.resource)?.record ?? {};
  if (ledger.of(shape.resource).some(({ live, cancelSent }) => live && cancelSent)) return;
  if (fleets.some((one) => "refusal" in one && one.refusal)) return;

  // A delete that is taken back cannot take room back from a fleet that EC2 does not describe.
  if (world.faults.blackouts > 0 && fleets.some((one) => one.state === "retired" && one.inService)) return;

  // Where fleets go whole, one that was given up stays while the serving one has too few ready for the floor.
  const serving = family.findLast(({ hasServed }) => hasServed);
  const ready = serving && ledger.running(serving).filter((one) => one.ready).length;
  if ((shape.jobMs || shape.keepsInstances) && ready !== undefined && ready < askedOf(world, raised)) return;

  // A resize that hung, and landed after this call's read, was decided on long before.
  const isLate = ({ lastResize: other }: Holding): boolean =>
    other !== undefined && other.at >= act.shownAt && other.shownAt < act.shownAt - 10 * SECOND;
  if (family.some((one) => one !== raised && isLate(one))) return;

  // A request whose answer was lost cannot be found while EC2 describes nothing.
  const isHidden = ({ token }: Holding): boolean =>
    world.faults.blackouts > 0 && fleets.some((one) => one.state === "untraced" && one.token === token);
  const isVisible = (one: Holding): boolean =>
    one.createdAt + climate.timings.visibilityLagMs <= act.shownAt && !isHidden(one);
  const asked = family.filter((one) => one === raised || isVisible(one)).map((one) => askedOf(world, one));
  const total = asked.reduce((sum, units) => sum + units, 0);
  const { most } = wantedRange(world, shape);
  const ceiling = most + (shape.batches?.surge ?? most);
  timeline.count("checked", "requests and raises");
  if (total > ceiling)
    timeline.fail(
      "within-surge",
      `${act.action} for ${raised.id} asks for ${asked.join(" + ")} units, above the ceiling of ${ceiling}.`,
    );
}
