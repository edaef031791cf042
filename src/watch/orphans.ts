// Fleets that carry our ownership tags and are in no record.
import type { StackStatus } from "../api/model.ts";
import { cancelFleet, cancelSpotRequest } from "../aws/cancel.ts";
import type { Ec2 } from "../aws/ec2.ts";
import { ownerNameIn } from "../reconcile/ownership.ts";
import { isAlive } from "../reconcile/slot.ts";
import type { Sighting } from "../reconcile/world.ts";
import type { Kind } from "../spec/index.ts";
import { findAbandoned } from "../store/owners.ts";
import { type ResourceRecord, slotsOf } from "../store/record.ts";
import { readRecord } from "../store/records.ts";
import type { Ports } from "../workflow/ports.ts";

/** What a record knows its fleets by: the id or, until there is one, the client token. */
export function marksOf(record: ResourceRecord): string[] {
  return [...record.kept, ...[...slotsOf(record), ...record.retiring].map((fleet) => fleet.id ?? fleet.token)];
}

export function isKnown(sighting: Sighting, marks: ReadonlySet<string>): boolean {
  return marks.has(sighting.id) || marks.has(sighting.clientToken ?? "");
}

/** What the records of one kind account for. */
export class Census {
  readonly marks = new Set<string>();
  /** Tokens that have their fleet. A second fleet with one of them is a double. */
  readonly spentTokens = new Set<string>();

  add(record: ResourceRecord): void {
    for (const mark of marksOf(record)) this.marks.add(mark);
    for (const slot of slotsOf(record)) if (slot.id) this.spentTokens.add(slot.token);
  }
}

/**
 * Cancels the provable leftovers: we gave up on the token, or EC2 forgot it and a retry made a second fleet. The rest
 * are reported. Tags alone prove nothing: after the table is restored from a backup, the fleet that serves production
 * looks just like a leftover.
 */
export async function sweepOrphans(
  ports: Ports & { ec2: Ec2 },
  kind: Kind,
  sightings: Iterable<Sighting>,
  census: Census,
): Promise<StackStatus["orphans"]> {
  const isDouble = (one: Sighting): boolean => census.spentTokens.has(one.clientToken ?? "");
  const mayRun = (one: Sighting): boolean =>
    isAlive(one.seen) || (one.seen.state === "cancelled_running" && isDouble(one));
  const suspects = [...sightings].filter((one) => mayRun(one) && ownerNameIn(one.tags) && !isKnown(one, census.marks));
  const abandoned = await findAbandoned(
    ports.table,
    suspects.flatMap((one) => one.clientToken ?? []),
  );
  const orphans: StackStatus["orphans"] = [];
  for (const suspect of suspects) {
    const { id } = suspect;
    const name = ownerNameIn(suspect.tags) ?? "";
    const proof = isDouble(suspect) ? { terminate: true } : abandoned.get(suspect.clientToken ?? "");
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
