// The scan's look at one resource that no execution is working on.
import { advance } from "../reconcile/advance.ts";
import { type AnnouncingPorts, commitPass } from "../reconcile/commit.ts";
import { ensureRunning, requireLease, type StartingPorts } from "../reconcile/lease.ts";
import { isAlive } from "../reconcile/slot.ts";
import { heldUntil } from "../reconcile/timing.ts";
import type { Inventory } from "../reconcile/world.ts";
import type { SpecLookup } from "../store/documents.ts";
import { draftOf } from "../store/draft.ts";
import { fleetIdsOf, hasSettled, type ResourceRecord, slotsOf } from "../store/record.ts";
import { saveDraft } from "../store/records.ts";
import type { Survey } from "./survey.ts";

/** Stores what changed, if anything did, and starts an execution only if there is something to do. */
export async function checkResource(
  ports: AnnouncingPorts & StartingPorts,
  record: ResourceRecord,
  survey: Survey,
  inventory: Inventory | undefined,
  spec: SpecLookup,
): Promise<void> {
  const now = ports.now();
  const sightings = new Map(fleetIdsOf(record).map((id) => [id, survey.sightings.get(id) ?? null]));
  // A listing can skip a fleet. Only the workflow, which asks by id and asks again, may conclude that one is gone.
  const unlisted = [...slotsOf(record), ...record.retiring].some(
    ({ id, seen }) => id && !sightings.get(id) && (!seen || isAlive(seen)),
  );
  const world = {
    observedAt: survey.at,
    sightings,
    byToken: survey.byToken,
    inventory,
    spec,
    freshToken: ports.randomId(),
  };
  const outcome = unlisted ? undefined : advance(record, world, now);

  if (outcome?.next.do === "rest") {
    await commitPass(ports, record, outcome.pass);
    return;
  }
  // Our read of the instances failed, and they are all that is left to check.
  if (
    !inventory &&
    outcome?.next.do === "step" &&
    outcome.next.step === "ReadBack" &&
    outcome.pass.notes.length === 0 &&
    hasSettled(record)
  )
    return;
  // The workflow could not read EC2 a moment ago. Our own read working does not mean that its will.
  if (heldUntil(record.backoffs.observe, now) !== undefined) return;

  // The workflow decides afresh, on its own read, and records the drift that it finds.
  const draft = draftOf(record, now);
  requireLease(draft, ports.randomId(), false);
  const leased = await saveDraft(ports, record, draft);
  if (leased) await ensureRunning(ports, leased);
}
