// Another controller that wants its own capacity or tag on a fleet, and puts it back every ten seconds.
import { contestedIn } from "../../src/model/repairs.ts";
import { type Resource, servingOf } from "../../src/model/resource.ts";
import { Ec2Error } from "../../src/simulator/errors.ts";
import type { Undo } from "../../src/simulator/index.ts";
import { MINUTE, SECOND } from "./clock.ts";
import { noteOutsideResize } from "./ledger.ts";
import type { Shape } from "./specs.ts";
import type { World } from "./world.ts";

// Five repairs that we see land and ten that we do not, and a few for whatever was under way.
const MAX_ROUNDS = 20;

/** A value that we have just sent ourselves cannot be told from a late sight of our own write. */
function mayBeOurs(record: Resource, capacity: number): boolean {
  return servingOf(record)?.writes.inDoubt.some(({ overlay }) => overlay.target_capacity === capacity) === true;
}

export function startRival(world: World, shape: Shape, wish: { capacity: number } | { team: string }): Undo {
  const { simulator } = world.platform;
  let rounds = 0;
  let asked = "";
  let struckAt = Date.now();

  function strike(): void {
    const record = world.records.current(shape.resource)?.record;
    const holding = world.ledger.of(shape.resource).findLast(({ live, hasServed }) => live && hasServed);
    const fleet = holding && simulator.fleet(holding.id);
    if (!record || !holding || fleet?.state !== "active") return;
    // Two rivals can keep each other busy with no help from us.
    const wasUndoneByUs = "team" in wish || (holding.lastResize !== undefined && !mayBeOurs(record, wish.capacity));
    if ("team" in wish) {
      if ((fleet.tags.team ?? wish.team) === wish.team) return;
      simulator.call("CreateTags", { Resources: [fleet.id], Tags: [{ Key: "team", Value: wish.team }] });
      holding.meddled.add("tags");
    } else {
      if (fleet.targetCapacity === wish.capacity) return;
      simulator.call("ModifySpotFleetRequest", { SpotFleetRequestId: fleet.id, TargetCapacity: wish.capacity });
      noteOutsideResize(holding, wish.capacity);
    }
    // A submission asks for a fresh fight, its edit has tries of its own, and a replacement resizes whoever objects.
    const { override } = world.submissions.intent(shape.resource) ?? {};
    const wishes = JSON.stringify([
      record.desired.generation,
      servingOf(record)?.applied.spec,
      record.failure?.state,
      override,
    ]);
    const hadEnded = Date.now() >= struckAt + 10 * MINUTE && contestedIn(record.repairs).length === 0;
    const isAsked = asked !== wishes || record.fleets.length > 1 || hadEnded;
    struckAt = Date.now();
    [rounds, asked] = [isAsked ? 1 : rounds + Number(wasUndoneByUs), wishes];
    world.timeline.add("fault", `The rival puts ${JSON.stringify(wish)} on ${fleet.id}, round ${rounds}`);
    if (rounds > MAX_ROUNDS)
      world.timeline.fail("no-fight", `We have undone a rival's change to ${fleet.id} ${rounds} times.`);
  }

  let timer = setTimeout(function again(): void {
    timer = setTimeout(again, 10 * SECOND);
    try {
      strike();
    } catch (error) {
      // EC2 refuses a rival too, as for a total below the On-Demand capacity.
      if (!(error instanceof Ec2Error)) throw error;
    }
  }, 0);
  return () => clearTimeout(timer);
}
