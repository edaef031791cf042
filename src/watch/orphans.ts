// Fleets that carry our ownership tags and are in no record.
import type { Writers } from "../model/backend.ts";
import { hasId, isLive } from "../model/fleet.ts";
import { isAlive, type Observation } from "../model/observation.ts";
import type { Resource } from "../model/resource.ts";
import { ownerNameIn } from "../model/tags.ts";
import type { Kind } from "../spec/index.ts";
import { findAbandoned } from "../store/owners.ts";
import type { Ports } from "../store/ports.ts";
import { readRecord } from "../store/records.ts";
import type { Orphan } from "../store/scan-state.ts";
import type { Listed } from "./survey.ts";

/** What a record knows its fleets by: the id or, until there is one, the client token. */
export function marksOf({ kept, fleets }: Resource): string[] {
  return [...kept.map(({ id }) => id), ...fleets.map((fleet) => (hasId(fleet) ? fleet.id : fleet.token))];
}

export function isKnown({ id, clientToken = "" }: Observation, marks: ReadonlySet<string>): boolean {
  return marks.has(id) || marks.has(clientToken);
}

/** What the records of one kind account for. */
export class Census {
  readonly marks = new Set<string>();
  /** Tokens that have their fleet. A second fleet with one of them is a double. */
  readonly spentTokens = new Set<string>();

  add(resource: Resource): void {
    for (const mark of marksOf(resource)) this.marks.add(mark);
    for (const { token } of resource.fleets.filter(isLive)) this.spentTokens.add(token);
  }
}

/**
 * Cancels the provable leftovers: we gave up on the token, or EC2 forgot it and a retry made a second fleet. The rest
 * are reported. Tags alone prove nothing: after the table is restored from a backup, the fleet that serves production
 * looks just like a leftover.
 */
export async function sweepOrphans(
  ports: Ports & { writers: Writers },
  kind: Kind,
  listed: readonly Listed[],
  census: Census,
): Promise<Orphan[]> {
  const isDouble = (one: Listed): boolean => census.spentTokens.has(one.clientToken ?? "");
  const mayRun = ({ observed }: Listed): boolean => isAlive(observed) || observed.state === "cancelled_running";
  const suspects = listed.filter((one) => mayRun(one) && ownerNameIn(one.tags) && !isKnown(one, census.marks));
  const abandoned = await findAbandoned(
    ports.table,
    suspects.flatMap((one) => one.clientToken ?? []),
  );
  const orphans: Orphan[] = [];
  for (const suspect of suspects) {
    const { id, backend } = suspect;
    const name = ownerNameIn(suspect.tags) ?? "";
    const proof = isDouble(suspect) ? { terminate: true } : abandoned.get(suspect.clientToken ?? "");
    // A cancel can miss an instance that was too new to see. Any other was left running on purpose.
    if (!isAlive(suspect.observed) && !proof?.terminate) continue;
    if (proof && (await mayCancel(ports, kind, name, suspect))) {
      const answer = await ports.writers(backend).cancel(id, proof.terminate);
      ports.log.warn("Cancelling a leftover", {
        kind,
        name,
        id,
        result: answer.is === "done" ? "accepted" : answer.cause.reason,
      });
      if (answer.is === "done") continue;
    }
    orphans.push({ id, name, state: suspect.observed.reportedState });
  }
  return orphans;
}

async function mayCancel({ table }: Ports, kind: Kind, name: string, suspect: Observation): Promise<boolean> {
  const resource = await readRecord(table, { kind, name });
  return !resource || (!resource.paused && !isKnown(suspect, new Set(marksOf(resource))));
}
