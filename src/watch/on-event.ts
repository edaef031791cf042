import type { Ec2 } from "../aws/ec2.ts";
import { launcherOf } from "../aws/instances.ts";
import { ensureRunning, requireLease, type StartingPorts } from "../reconcile/lease.ts";
import { heldUntil } from "../reconcile/timing.ts";
import { type Draft, draftOf, warn } from "../store/draft.ts";
import { findOwner, ownedIds } from "../store/owners.ts";
import type { Reason, Ref } from "../store/record.ts";
import { readRecord, saveDraft, untilWritten } from "../store/records.ts";
import { type BusEvent, signalOf } from "./signals.ts";

// An execution that dies sooner than this would most likely die again. The scan restarts it at its slower pace.
const MIN_LIFE_MS = 30_000;
const NOTICES_REMEMBERED = 20;

/** An error is thrown on, so that the delivery is retried and ends in the dead-letter queue. */
export async function onEvent(ports: StartingPorts & { ec2: Ec2 }, event: BusEvent): Promise<void> {
  const signal = signalOf(event);
  if (signal?.about === "execution") await restart(ports, signal.ref, signal.execution);
  if (signal?.about === "change") await prompt(ports, signal.id, signal.urgent, undefined);
  if (signal?.about !== "notice") return;
  const launcher = await launcherOf(ports.ec2, signal.instanceId);
  if (launcher) await prompt(ports, launcher, false, signal.notice);
}

async function restart(ports: StartingPorts, ref: Ref, execution: string): Promise<void> {
  const record = await readRecord(ports.table, ref);
  if (record?.lease?.execution === execution && ports.now() >= record.lease.since + MIN_LIFE_MS)
    await ensureRunning(ports, record);
}

async function prompt(ports: StartingPorts, id: string, urgent: boolean, notice: Reason | undefined): Promise<void> {
  const receivedAt = ports.now();
  const owner = await findOwner(ports.table, id);
  if (!owner) return;
  const toStart = await untilWritten(owner, async () => {
    const record = await readRecord(ports.table, owner);
    if (!record || !ownedIds(record).includes(id)) return null;
    const draft = draftOf(record, ports.now());
    if (notice) recordNotice(draft, notice);
    // An execution that is waiting looks again by itself. The end of a fleet that we cancelled is no emergency.
    const cannotWait = urgent && !record.retiring.some((fleet) => fleet.id === id);
    const covered = (record.lease?.resting && !cannotWait) || (record.lease && (record.promptedAt ?? 0) > receivedAt);
    if (!covered && heldUntil(record.backoffs.observe, draft.now) === undefined) {
      draft.record.promptedAt = draft.now;
      requireLease(draft, ports.randomId(), cannotWait);
    }
    const saved = await saveDraft(ports, record, draft);
    // A lease still at its first step may be from an earlier delivery that failed before the start.
    return saved && (saved.lease?.step === "Validate" || cannotWait ? saved : null);
  });
  if (toStart) await ensureRunning(ports, toStart);
}

function recordNotice(draft: Draft, { reason, message }: Reason): void {
  const { record } = draft;
  const key = `${reason[0]}${message.split(" ")[0]}`;
  if (record.notices?.includes(key)) return;
  record.notices = [...(record.notices ?? []), key].slice(-NOTICES_REMEMBERED);
  warn(draft, reason, message);
}
