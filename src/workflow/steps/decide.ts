import type { Next } from "../../core/next.ts";
import { reconcile } from "../../core/reconcile.ts";
import { isTimeWorthStoring } from "../../core/status/freshness.ts";
import { TIMING } from "../../core/timing.ts";
import type { World } from "../../core/world.ts";
import type { Readers } from "../../model/backend.ts";
import { fleetIdsOf, type Resource } from "../../model/resource.ts";
import { same } from "../../spec/index.ts";
import type { SpecLookup } from "../../store/documents.ts";
import { removeRecord } from "../../store/purge.ts";
import { untilWritten } from "../../store/records.ts";
import { type AnnouncingPorts, announceDeleted, commit } from "../commit.ts";
import { assigned, movedOn, released, resting, withLease } from "../lease.ts";
import { observe } from "../observe.ts";
import { leave } from "../shared-reads.ts";
import type { StepResult } from "../state.ts";
import type { Work } from "../step.ts";
import { type CloseUp, type CorePorts, type Reading, worldOf } from "../world.ts";

export type DecidingPorts = AnnouncingPorts & CorePorts & { readers: Readers };

type InstanceReader = (resource: Resource, spec: SpecLookup, reading: Reading) => Promise<CloseUp>;

/** Serves Decide, WaitForActive, CheckHealth and ReadBack: one look at EC2, one pass of the core, one write. */
export async function decide(ports: DecidingPorts, work: Work, readInstances?: InstanceReader): Promise<StepResult> {
  const first = work.resource;
  const { readSince } = work.state;
  const askedAt = ports.now();
  // A read from before the last event is too old to let the lease go on.
  const since = readSince === undefined ? undefined : Math.max(readSince, readInstances ? (first.promptedAt ?? 0) : 0);
  const reading = await observe(ports, first, since);
  if (!reading) return { next: "Wait", seconds: 1, readSince: askedAt };
  const closeUp = await readInstances?.(first, await ports.documents.specsOf(first), reading);

  const next = await untilWritten(first, async (round): Promise<Next | undefined> => {
    const resource = round === 0 ? first : await work.reread();
    // A second delivery of this step got there first, and our read is of other fleets than are now in play.
    if (!same(fleetIdsOf(resource), fleetIdsOf(first))) return { do: "wait", seconds: 1 };
    return decideOnce(ports, resource, worldOf(ports, await ports.documents.specsOf(resource), reading, closeUp));
  });

  if (next.do === "wait") return { next: "Wait", seconds: Math.min(next.seconds, TIMING.longestPoll / 1000) };
  if (next.do !== "task") return { next: "Done" };
  const { step } = next.task;
  if (step !== "ReadBack" && step !== "CheckHealth") return { next: step };
  await passOn(ports, first, reading);
  return { next: step, readSince: reading.observedAt };
}

/** Undefined if the record has changed since it was read. */
async function decideOnce(ports: DecidingPorts, before: Resource, world: World): Promise<Next | undefined> {
  const { resource, next } = reconcile(before, world);
  if (next.do !== "remove") {
    const after = leaseFor(resource, next, world);
    const isTimed =
      world.observations.size > 0 && (isTimeWorthStoring(before, world.observedAt) || !same(before, after));
    return (await commit(ports, before, isTimed ? { ...after, observedAt: world.observedAt } : after, world)) && next;
  }
  if (!(await removeRecord(ports, before, resource))) return undefined;
  const kept = resource.kept.map(({ id }) => id).join(" ");
  ports.log.info("Deleted", { generation: resource.desired.generation, kept });
  await announceDeleted(ports, resource, world);
  return next;
}

/** Letting go is part of the same conditional write, so a submission that lands now makes it fail and is seen. */
function leaseFor(resource: Resource, next: Next, { inventory, now }: World): Resource {
  const timed = inventory ? withLease(resource, { readBackAt: now }) : resource;
  if (next.do === "task") return assigned(timed, next.task);
  return next.do === "wait" ? resting(movedOn(timed, "WaitForActive")) : released(resource);
}

/** Where describes are scarce, the step that reads the instances uses this one. */
async function passOn({ table, readers }: DecidingPorts, { fleets }: Resource, reading: Reading): Promise<void> {
  if (fleets.some(({ backend }) => readers(backend).budget)) await leave(table, reading);
}
