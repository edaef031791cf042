import type { Ec2 } from "../../aws/ec2.ts";
import { sameJson } from "../../lib/collections.ts";
import type { SpecLookup } from "../../store/documents.ts";
import { removeRecord } from "../../store/purge.ts";
import { fleetIdsOf, type ResourceRecord } from "../../store/record.ts";
import { untilWritten } from "../../store/records.ts";
import { advance, type Next } from "../advance.ts";
import { type AnnouncingPorts, commitPass, keepProofs } from "../commit.ts";
import { type Observation, observe } from "../observe.ts";
import { leave } from "../shared-reads.ts";
import { goTo, type StepResult, type Work } from "../step.ts";
import type { Inventory } from "../world.ts";

export type DecidingPorts = AnnouncingPorts & { ec2: Ec2 };

type InventoryReader = (record: ResourceRecord, spec: SpecLookup) => Promise<Inventory>;

/** Serves the states Decide and WaitForActive: one look at EC2, one pass of the pure core, one write. */
export function decideNext(ports: DecidingPorts, work: Work): Promise<StepResult> {
  return lookAndDecide(ports, work, undefined);
}

export async function lookAndDecide(
  ports: DecidingPorts,
  work: Work,
  readInventory: InventoryReader | undefined,
): Promise<StepResult> {
  const { readSince } = work.state;
  const first = work.record;
  const askedAt = ports.now();
  // A read from before the last event is too old to let the lease go on.
  const since = readSince === undefined ? undefined : Math.max(readSince, readInventory ? (first.promptedAt ?? 0) : 0);
  const observation = await observe(ports, first, since);
  if (!observation) return { next: "Wait", seconds: 1, readSince: askedAt };
  const inventory = first.deleting ? undefined : await readInventory?.(first, await ports.documents.specsOf(first));

  const next = await untilWritten(first, async (round): Promise<Next | undefined> => {
    const record = round === 0 ? first : await work.reread();
    // A second delivery of this step got there first and changed the fleets in play.
    if (!sameJson(fleetIdsOf(record), fleetIdsOf(first))) return { do: "step", step: "Decide" };
    return decideOnce(ports, record, observation, inventory);
  });

  if (next.do === "wait") return { next: "Wait", seconds: next.seconds };
  if (next.do !== "step") return { next: "Done" };
  if (next.step !== "ReadBack" || first.kind !== "fleet") return { next: next.step };
  // ReadBack then needs no describe of its own.
  await leave(ports, observation);
  return { next: "ReadBack", readSince: observation.at };
}

async function decideOnce(
  ports: DecidingPorts,
  record: ResourceRecord,
  observation: Observation,
  inventory: Inventory | undefined,
): Promise<Next | undefined> {
  const { at: observedAt, sightings, byToken } = observation;
  const spec = await ports.documents.specsOf(record);
  const { pass, next } = advance(
    record,
    { observedAt, sightings, byToken, inventory, spec, freshToken: ports.randomId() },
    ports.now(),
  );

  if (next.do === "remove") {
    await keepProofs(ports, pass);
    if (!(await removeRecord(ports, record))) return undefined;
    const { kind, name, desired, lease } = record;
    ports.log.info("Deleted", {
      kind,
      name,
      generation: desired.generation,
      execution: lease?.execution,
      kept: pass.record.kept.join(" "),
    });
    return next;
  }
  // Letting go is part of the same conditional write, so a submission that lands now makes it fail and is seen.
  if (next.do === "rest") pass.record.lease = undefined;
  else goTo(pass, next.do === "wait" ? "WaitForActive" : next.step, next.do === "wait");
  return (await commitPass(ports, record, pass)) && next;
}
