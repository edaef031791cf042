// The scan's look at one resource that no execution is working on.
import { heldUntil } from "../core/backoff.ts";
import { followStack } from "../core/pause.ts";
import { reconcile } from "../core/reconcile.ts";
import { outageOf } from "../core/status/phase.ts";
import type { World } from "../core/world.ts";
import { hasId } from "../model/fleet.ts";
import { isDead } from "../model/observation.ts";
import type { Resource } from "../model/resource.ts";
import type { StackState } from "../model/stack.ts";
import { saveRecord } from "../store/records.ts";
import { type AnnouncingPorts, commit } from "../workflow/commit.ts";
import { leased } from "../workflow/lease.ts";
import { ensureRunning, type StartingPorts } from "../workflow/start.ts";

/** Stores what changed, if anything did, and starts an execution only if there is something to do. */
export async function checkResource(
  ports: AnnouncingPorts & StartingPorts,
  stored: Resource,
  stack: StackState,
  world: World,
): Promise<void> {
  const outcome = isMissingAFleet(stored, world) ? undefined : reconcile(followStack(stored, stack, world.now), world);
  if (outcome?.next.do === "rest") await commit(ports, stored, outcome.resource, world);
  // If the workflow could not read EC2 a moment ago, our own read working does not mean that its will.
  else if (!heldUntil(outageOf(stored), world.now)) await handOver(ports, stored, world);
}

/** A listing can skip a fleet. Only the workflow, which asks by id and asks again, may conclude that one is gone. */
function isMissingAFleet({ fleets }: Resource, { observations }: World): boolean {
  return fleets.filter(hasId).some(({ id, observed }) => !observations.get(id) && !isDead(observed));
}

/** The workflow decides afresh, on its own read, and records the drift that it finds. */
async function handOver(ports: StartingPorts, stored: Resource, { observedAt }: World): Promise<void> {
  const read = outageOf(stored) ? stored : { ...stored, observedAt };
  const saved = await saveRecord(ports, stored, leased(read, "patient", ports.randomId(), ports.now()));
  if (saved) await ensureRunning(ports, saved);
}
