// No live fleet is unknown to its record, and no generation makes two.

import { type Fleet, hasId, isOutgoing } from "../../../src/model/fleet.ts";
import type { Resource } from "../../../src/model/resource.ts";
import type { Input, Output } from "../../../src/simulator/index.ts";
import type { Call } from "../call.ts";
import { SECOND } from "../clock.ts";
import type { Holding } from "../ledger.ts";
import type { World } from "../world.ts";

function entriesOf(record: Resource | undefined): Fleet[] {
  return record?.fleets ?? [];
}

export function checkKnown({ ledger, records, timeline }: World, resource: string): void {
  const entries = entriesOf(records.current(resource)?.record);
  for (const { id, token, live } of ledger.of(resource)) {
    // A late call can make a second fleet with a token that EC2 forgot. The leak check sees that the scan cancels it.
    if (
      live &&
      !records.abandoned.has(token) &&
      !entries.some((entry) => (hasId(entry) && entry.id === id) || entry.token === token)
    )
      timeline.fail("known-fleet", `${id} is live, and the record of ${resource} knows it by neither id nor token.`);
  }
}

/** Enters a new fleet in the ledger, and answers it. */
export function checkRequest(world: World, { run, action, args }: Call, answer: unknown): Holding | undefined {
  const { ledger, records, timeline } = world;
  const [id = "", token = ""] =
    action === "RequestSpotFleet"
      ? [
          (answer as Output<"RequestSpotFleet">).SpotFleetRequestId,
          (args[0] as Input<"RequestSpotFleet">).SpotFleetRequestConfig?.ClientToken,
        ]
      : [
          (answer as Output<"RequestSpotInstances">).SpotInstanceRequests?.[0]?.SpotInstanceRequestId,
          (args[0] as Input<"RequestSpotInstances">).ClientToken,
        ];
  const repeated = ledger.behind(id) !== undefined;
  timeline.add("ec2", `  ${repeated ? "answered again with" : "made"} ${id} for the token ${token.slice(0, 8)}`);
  if (repeated) return undefined;

  const shape = world.shapes.find(({ resource }) => resource === run.resource);
  const known = shape && records.knownTo(run, shape.resource)?.record;
  if (!shape || !known) {
    timeline.fail("known-fleet", `${run.function} made ${id} without reading a record.`);
    return undefined;
  }
  const generation = entriesOf(known).find((entry) => entry.token === token)?.generation ?? known.desired.generation;
  const made = ledger.add({ id, shape, uid: known.uid, token, generation });
  const record = records.current(shape.resource)?.record;
  const twin = ledger
    .of(shape.resource)
    .find((other) => isTwin(other, made, record) && !seemedGone(world, other, record));
  if (twin)
    timeline.fail("one-per-generation", `Generation ${generation} of ${shape.resource} made ${twin.id} and ${id}.`);
  const earlier = ledger.of(shape.resource).find((other) => isRerun(world, other, made));
  if (earlier) timeline.fail("runs-once", `${earlier.id} has run, and generation ${generation} requested ${id} too.`);
  checkKnown(world, shape.resource);
  return made;
}

/** EC2 denied knowing it, and no read could show an instance of it. */
function seemedGone({ ledger, climate: { timings } }: World, holding: Holding, record: Resource | undefined): boolean {
  const hasVanished = record?.fleets
    .filter(hasId)
    .some(({ id, observed }) => id === holding.id && observed?.state === "vanished");
  const visibleAt = Date.now() - timings.staleReadMs - timings.visibilityLagMs - 90 * SECOND;
  return hasVanished === true && ledger.running(holding).every(({ launchedAt }) => launchedAt > visibleAt);
}

/** An instance that EC2 launched as we were giving its fleet up was in no read, and ran only for moments. */
function isRerun({ climate }: World, other: Holding, made: Holding): boolean {
  const { firstLaunchAt, endedAt = Date.now(), cancelledByUs } = other;
  if (!made.shape.jobMs || other === made || firstLaunchAt === undefined) return false;
  const wasUnseen = cancelledByUs && endedAt < firstLaunchAt + climate.timings.historyLagMs + 90 * SECOND;
  return other.uid === made.uid && other.generation === made.generation && other.token !== made.token && !wasUnseen;
}

/** A generation may try again once its fleet has died, has got stuck in error, or is listed by id to be cancelled. */
function isTwin(other: Holding, made: Holding, record: Resource | undefined): boolean {
  if (other === made || !other.live || other.uid !== made.uid) return false;
  if (other.token === made.token) return true;
  const givenUp = other.wasInError || record?.fleets.filter(isOutgoing).some(({ id }) => id === other.id);
  return other.generation === made.generation && !givenUp;
}
