// The commands that take no spec.

import { findRevision } from "../lib/revisions.ts";
import type { StartingPorts } from "../reconcile/lease.ts";
import { type Draft, note } from "../store/draft.ts";
import { readRevisions } from "../store/history.ts";
import { type ResourceRecord, type Submission, slotsOf } from "../store/record.ts";
import type { Ports } from "../workflow/ports.ts";
import { assess } from "./assess.ts";
import { type Command, changeResource, nextGeneration } from "./command.ts";
import { invalidField, Refusal } from "./refusal.ts";

export function remove(ports: StartingPorts, command: Command): Promise<ResourceRecord> {
  return changeResource(ports, command, (draft) => {
    const { record, now } = draft;
    if (!record.deleting) note(draft, "Deleting", `${command.caller} asked for the delete.`);
    record.deleting ??= { since: now };
    record.phase = "deleting";
    record.backoffs = {};
  });
}

/** Looks at EC2 now. It does not try a failed generation again; submitting its spec again does. */
export function reconcile(ports: StartingPorts, command: Command): Promise<ResourceRecord> {
  return changeResource(ports, command, ({ record, now }) => {
    record.promptedAt = now;
  });
}

export function pause(ports: StartingPorts, command: Command): Promise<ResourceRecord> {
  return changeResource(ports, command, (draft) => {
    if (!draft.record.paused) note(draft, "Paused", `${command.caller} paused all writes to EC2.`);
    draft.record.paused = true;
  });
}

export function resume(ports: StartingPorts, command: Command): Promise<ResourceRecord> {
  return changeResource(ports, command, (draft) => {
    const { record, now } = draft;
    if (!record.paused) return;
    note(draft, "Resumed", `${command.caller} allowed writes to EC2 again.`);
    record.paused = undefined;
    record.promptedAt = now;
    // Time spent paused does not count against a timeout.
    for (const { waiting } of slotsOf(record)) if (waiting) waiting.since = Math.max(waiting.since, now);
    if (record.deleting) record.deleting = { since: now };
  });
}

export function taint(ports: StartingPorts, command: Command): Promise<ResourceRecord> {
  return changeResource(ports, command, async (draft) => {
    const { record } = draft;
    if (record.deleting) throw new Refusal("conflict", `${command.name} is being deleted. Apply a spec to keep it.`);
    record.taintedAt = record.desired.generation + 1;
    await resubmit(ports, draft, record.desired.spec, "taint", command.caller);
  });
}

export function rollback(
  ports: StartingPorts,
  command: Command,
  generation: number | undefined,
): Promise<ResourceRecord> {
  return changeResource(ports, command, async (draft) => {
    const revision = await findRevision(
      command.name,
      revisionsOf(ports, draft.record, generation),
      generation,
      (why) => (generation === undefined ? new Refusal("conflict", why) : invalidField("generation", why)),
    );
    await resubmit(ports, draft, revision.spec, "rollback", command.caller);
  });
}

async function resubmit(
  ports: Ports,
  draft: Draft,
  hash: string,
  cause: Submission["cause"],
  caller: string,
): Promise<void> {
  const spec = (await ports.documents.loadSpecs([[draft.record, hash]]))(hash);
  // Refuses, for one, a spec that has expired since.
  await assess(ports, draft.record, { spec, userData: {} });
  nextGeneration(draft, hash, cause, caller);
}

/** Today's revision, then the earlier ones. With a `generation` it skips to that one, to save reading those between. */
async function* revisionsOf(
  { table }: Ports,
  record: ResourceRecord,
  generation: number | undefined,
): AsyncGenerator<Submission> {
  yield record.desired;
  const limit = generation === undefined ? 100 : 1;
  let after: number | undefined = generation === undefined ? record.desired.generation : generation + 1;
  while (after !== undefined) {
    const page = await readRevisions(table, record, { after, limit, descending: true });
    yield* page.items;
    after = page.next === undefined ? undefined : Number(page.next);
  }
}
