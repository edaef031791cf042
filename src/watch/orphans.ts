// Fleets that carry our ownership tags and are in no record.
import type { StackStatus } from "../api/model.ts";
import { cancelFleet, cancelSpotRequest } from "../aws/cancel.ts";
import type { Ec2 } from "../aws/ec2.ts";
import type { Ports } from "../ports.ts";
import { ownerNameIn } from "../reconcile/ownership.ts";
import { isAlive } from "../reconcile/slot.ts";
import type { Sighting } from "../reconcile/world.ts";
import type { Kind } from "../spec/index.ts";
import { findAbandoned } from "../store/owners.ts";
import { fleetIdsOf, type ResourceRecord, slotsOf } from "../store/record.ts";
import { readRecord } from "../store/records.ts";

/** The ids and client tokens by which a record knows its fleets. */
export function marksOf(record: ResourceRecord): string[] {
  return [
    ...fleetIdsOf(record),
    ...record.kept,
    ...[...slotsOf(record), ...record.retiring].map((fleet) => fleet.token),
  ];
}

export function isKnown(sighting: Sighting, marks: ReadonlySet<string>): boolean {
  return marks.has(sighting.id) || marks.has(sighting.clientToken ?? "");
}

/**
 * Cancels the ones whose token we are on record as having given up, and reports the rest. Tags alone prove nothing:
 * after the table is restored from a backup, the fleet that serves production looks just like a leftover.
 */
export async function sweepOrphans(
  ports: Ports & { ec2: Ec2 },
  kind: Kind,
  sightings: Iterable<Sighting>,
  marks: ReadonlySet<string>,
): Promise<StackStatus["orphans"]> {
  const suspects = [...sightings].filter((one) => isAlive(one.seen) && ownerNameIn(one.tags) && !isKnown(one, marks));
  const abandoned = await findAbandoned(
    ports.table,
    suspects.flatMap((one) => one.clientToken ?? []),
  );
  const orphans: StackStatus["orphans"] = [];
  for (const suspect of suspects) {
    const { id } = suspect;
    const name = ownerNameIn(suspect.tags) ?? "";
    const proof = abandoned.get(suspect.clientToken ?? "");
    if (proof && (await mayCancel(ports, kind, name, suspect))) {
      const answer = await (kind === "fleet" ? cancelFleet : cancelSpotRequest)(ports.ec2, id, proof.terminate);
      ports.log.warn("Cancelling a leftover", { kind, name, id, result: answer.result });
      if (answer.result === "accepted") continue;
    }
    orphans.push({ id, name, state: suspect.seen.reportedState });
  }
  return orphans;
}

async function mayCancel({ table }: Ports, kind: Kind, name: string, suspect: Sighting): Promise<boolean> {
  const record = await readRecord(table, { kind, name });
  return !record || (!record.paused && !isKnown(suspect, new Set(marksOf(record))));
}
