// Fleets that carry our ownership tags and are in no record.
import type { Cancellers } from "../model/backend.ts";
import { hasId, isLive } from "../model/fleet.ts";
import { isAlive, type Observation } from "../model/observation.ts";
import type { Resource } from "../model/resource.ts";
import { otherStackIn, ownerNameIn } from "../model/tags.ts";
import type { Kind } from "../spec/index.ts";
import { findAbandoned, findOwner } from "../store/owners.ts";
import type { Ports } from "../store/ports.ts";
import { type RecordPage, readRecord } from "../store/records.ts";
import { explainsTags, findRelease } from "../store/released.ts";
import type { Orphan } from "../store/scan-state.ts";
import { readStack } from "../store/stack.ts";
import type { Listed } from "./survey.ts";

/** What a record knows its fleets by: the id or, until there is one, the client token. */
export function marksOf({ kept, fleets }: Resource): string[] {
  return [...kept.map(({ id }) => id), ...fleets.map((fleet) => (hasId(fleet) ? fleet.id : fleet.token))];
}

export function isKnown({ id, clientToken = "" }: Observation, marks: ReadonlySet<string>): boolean {
  return marks.has(id) || marks.has(clientToken);
}

/** What the records that one scan has read account for: those of a kind, and of the names after one and up to another. */
export class Census {
  readonly marks = new Set<string>();
  /** Tokens that have their fleet. A second fleet with one of them is a double. */
  readonly spentTokens = new Set<string>();
  private readonly unreadable = new Set<string>();
  private readonly after: string | undefined;
  private through: string | undefined;

  constructor(after: string | undefined) {
    this.after = after;
  }

  add({ items, unreadable, next }: RecordPage): void {
    for (const mark of items.flatMap(marksOf)) this.marks.add(mark);
    for (const { token } of items.flatMap(({ fleets }) => fleets.filter(isLive))) this.spentTokens.add(token);
    for (const name of unreadable) this.unreadable.add(name);
    this.through = next;
  }

  /** Whether it can speak for the fleets that are tagged with this name. */
  covers(name: string): boolean {
    const isInRange =
      (this.after === undefined || name > this.after) && (this.through === undefined || name <= this.through);
    return isInRange && !this.unreadable.has(name);
  }
}

/**
 * Cancels the provable leftovers: we gave up on the token, or EC2 forgot it and a retry made a second fleet. The rest
 * are reported. Tags alone prove nothing: after the table is restored from a backup, the fleet that serves production
 * looks just like a leftover.
 */
export async function sweepOrphans(
  ports: Ports & { cancellers: Cancellers },
  kind: Kind,
  listed: readonly Listed[],
  census: Census,
): Promise<Orphan[]> {
  const isDouble = (one: Listed): boolean => census.spentTokens.has(one.clientToken ?? "");
  const mayRun = ({ observed }: Listed): boolean => isAlive(observed) || observed.state === "cancelled_running";
  const isOurs = ({ tags }: Listed): boolean => {
    const name = ownerNameIn(tags);
    return Boolean(name && census.covers(name)) && !otherStackIn(tags, ports.stackName);
  };
  const suspects = listed.filter((one) => mayRun(one) && isOurs(one) && !isKnown(one, census.marks));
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
    if (await isOwnedElsewhere(ports, id, census)) continue;
    // The census may be of an old copy of the record.
    const resource = await readRecord(ports.table, { kind, name });
    if (resource && isKnown(suspect, new Set(marksOf(resource)))) continue;
    const isUnclaimed = proof && !resource?.paused && !(await readStack(ports.table)).pause;
    // The proof of a release is stored before the record goes, so it must be read after the record.
    const release = await findRelease(ports.table, id);
    if (explainsTags(release, ports.now())) continue;
    if (isUnclaimed && !release) {
      const answer = await ports.cancellers(backend)(id, proof.terminate);
      ports.log.warn("Cancelling a leftover", {
        kind,
        name,
        id,
        result: answer.is === "done" ? "accepted" : answer.cause.reason,
      });
      if (answer.is === "done") continue;
    }
    orphans.push({ id, kind, name, state: suspect.observed.reportedState });
  }
  return orphans;
}

/** Someone may have changed its name tag, and its true owner is among the records that this scan has not read. */
async function isOwnedElsewhere({ table }: Ports, id: string, census: Census): Promise<boolean> {
  const owner = await findOwner(table, id);
  return owner !== undefined && !census.covers(owner.name);
}
