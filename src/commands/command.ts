// What the commands that change a resource share.

import { ensureRunning, requireLease, type StartingPorts } from "../reconcile/lease.ts";
import { describeError } from "../runtime/log.ts";
import { type Draft, draftOf, note } from "../store/draft.ts";
import { purgeUnlessCreated } from "../store/purge.ts";
import { hasSettled, type Identity, type Ref, type ResourceRecord, type Submission } from "../store/record.ts";
import { readRecord, saveDraft, untilWritten } from "../store/records.ts";
import type { Proposal } from "./assess.ts";
import { notFound, Refusal } from "./refusal.ts";

export interface Command extends Ref {
  /** Who asks. */
  caller: string;
  ifMatch?: string;
  ifNoneMatch?: string;
}

/** Changes with each submission and not with the status, so that a guarded PUT fails only for another's edit. */
export function etagOf({ uid, desired, deleting }: ResourceRecord): string {
  return `"${uid.slice(0, 12)}-${desired.generation}${deleting ? "-deleting" : ""}"`;
}

export function checkPreconditions(
  { kind, name, ifMatch, ifNoneMatch }: Command,
  record: ResourceRecord | undefined,
): void {
  const matches = (header: string): boolean =>
    record !== undefined &&
    header
      .split(",")
      .some((tag) => ["*", etagOf(record).slice(1, -1)].includes(tag.trim().replace(/^(W\/)?"|"$/g, "")));
  if ((ifMatch !== undefined && !matches(ifMatch)) || (ifNoneMatch !== undefined && matches(ifNoneMatch))) {
    throw new Refusal("stale", `The ${kind} ${name} has changed since you read it. Read or plan it again, then retry.`);
  }
}

export function newRecord({ kind, name, uid }: Identity, desired: Submission): ResourceRecord {
  const progress = { validatedGeneration: 0, observedGeneration: 0, phase: "pending" } as const;
  return {
    kind,
    name,
    uid,
    writeId: "",
    writtenAt: desired.at,
    desired,
    ...progress,
    retiring: [],
    kept: [],
    backoffs: {},
    pools: [],
    journal: [],
  };
}

/** A forced replacement that has failed must not make every later edit fail too. */
export function dropsTaint(record: ResourceRecord, isRetry: boolean): boolean {
  return record.failure !== undefined && !isRetry;
}

export function nextGeneration(draft: Draft, spec: string, cause: Submission["cause"], caller: string): void {
  const { record, now } = draft;
  const generation = record.desired.generation + 1;
  if (cause !== "taint" && dropsTaint(record, cause !== "rollback" && spec === record.desired.spec))
    record.taintedAt = undefined;
  record.desired = { generation, spec, at: now, by: caller, cause, hurried: !hasSettled(record) || undefined };
  record.deleting = undefined;
  record.failure = undefined;
  record.backoffs = {};
  record.phase = "pending";
  note(draft, "Submitted", `${caller} submitted generation ${generation}${cause === "submit" ? "" : ` (${cause})`}.`);
}

/** Saves the draft with a lease on it, and starts the workflow. Undefined if the record has changed since it was read. */
export async function saveAndStart(
  ports: StartingPorts,
  old: ResourceRecord | undefined,
  draft: Draft,
): Promise<ResourceRecord | undefined> {
  requireLease(draft, ports.randomId(), true);
  const saved = await saveDraft(ports, old, draft);
  if (!saved) return undefined;
  try {
    await ensureRunning(ports, saved);
  } catch (error) {
    // The command is stored, so it is accepted. The next scan starts the work.
    const { kind, name, desired, lease } = saved;
    const fields = { kind, name, generation: desired.generation, execution: lease?.execution };
    ports.log.error("Could not start the workflow", { ...fields, error: describeError(error) });
  }
  return saved;
}

/** Undefined if the name has been taken meanwhile. */
export function createResource(
  ports: StartingPorts,
  identity: Identity,
  { spec, userData }: Proposal,
  origin: Pick<Submission, "by" | "cause">,
  edit: (draft: Draft) => void,
): Promise<ResourceRecord | undefined> {
  return purgeUnlessCreated(ports, identity, userData, async () => {
    const hash = await ports.documents.putSpec(identity, spec, userData);
    const now = ports.now();
    const draft = draftOf(newRecord(identity, { generation: 1, spec: hash, at: now, ...origin }), now);
    edit(draft);
    return saveAndStart(ports, undefined, draft);
  });
}

/** Runs `edit` on a resource that must exist. It runs again if another writer came first. */
export function changeResource(
  ports: StartingPorts,
  command: Command,
  edit: (draft: Draft) => void | Promise<void>,
): Promise<ResourceRecord> {
  return untilWritten(command, async () => {
    const record = await readRecord(ports.table, command);
    if (!record) throw notFound(command);
    checkPreconditions(command, record);
    // Refuses a spec of a newer format before any write.
    (await ports.documents.specsOf(record))(record.desired.spec);
    const draft = draftOf(record, ports.now());
    await edit(draft);
    return saveAndStart(ports, record, draft);
  });
}
