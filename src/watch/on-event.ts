import type { Ec2 } from "../aws/ec2.ts";
import { instancesWhere } from "../aws/instances.ts";
import { heldUntil } from "../core/backoff.ts";
import { isUrgent, noticed } from "../core/prompts.ts";
import { outageOf } from "../core/status/phase.ts";
import type { Prompt } from "../model/backend.ts";
import type { Notice, Ref, Resource } from "../model/resource.ts";
import { findOwner, ownedIds } from "../store/owners.ts";
import { readRecord, saveRecord, untilWritten } from "../store/records.ts";
import { leased } from "../workflow/lease.ts";
import { ensureRunning, type StartingPorts } from "../workflow/start.ts";
import type { CorePorts } from "../workflow/world.ts";
import { type BusEvent, signalOf } from "./signals.ts";

// An execution that dies sooner than this would most likely die again. The scan restarts it at its slower pace.
const MIN_LIFE_MS = 30_000;

/** An error is thrown on, so that the delivery is retried and ends in the dead-letter queue. */
export async function onEvent(ports: StartingPorts & CorePorts & { ec2: Ec2 }, event: BusEvent): Promise<void> {
  const signal = signalOf(event, ports.backends);
  if (signal?.is === "execution") await restart(ports, signal.ref, signal.execution);
  if (signal?.is === "prompt") await answer(ports, signal.prompt, undefined);
  if (signal?.is !== "notice") return;
  const instances = await instancesWhere(ports.ec2, "instance-id", [signal.notice.instanceId]);
  const [id] = instances.flatMap((instance) => ports.backends.flatMap((backend) => backend.launcherOf(instance) ?? []));
  if (id) await answer(ports, { id, about: "instances" }, signal.notice);
}

async function restart(ports: StartingPorts, ref: Ref, execution: string): Promise<void> {
  const resource = await readRecord(ports.table, ref);
  if (resource?.lease?.execution === execution && ports.now() >= resource.lease.since + MIN_LIFE_MS)
    await ensureRunning(ports, resource);
}

async function answer(ports: StartingPorts, prompt: Prompt, notice: Notice | undefined): Promise<void> {
  const receivedAt = ports.now();
  const owner = await findOwner(ports.table, prompt.id);
  if (!owner) return;
  const toStart = await untilWritten(owner, async () => {
    const stored = await readRecord(ports.table, owner);
    if (!stored || !ownedIds(stored).includes(prompt.id)) return null;
    const now = ports.now();
    const urgency = notice?.toDrain || isUrgent(stored, prompt, now) ? "urgent" : "patient";
    const noted = notice ? noticed(stored, notice, now) : stored;
    const needsLook = !willLookAnyway(stored, urgency, receivedAt) && !heldUntil(outageOf(stored), now);
    const edited = needsLook ? leased({ ...noted, promptedAt: now }, urgency, ports.randomId(), now) : noted;
    const saved = await saveRecord(ports, stored, edited);
    // A lease still at its first step may be from an earlier delivery that failed before the start.
    return saved && (saved.lease?.step === "Validate" || urgency === "urgent" ? saved : null);
  });
  if (toStart) await ensureRunning(ports, toStart);
}

/** An execution that is waiting looks again by itself, and so does one that a later event has prompted. */
function willLookAnyway(
  { lease, promptedAt = 0 }: Resource,
  urgency: "urgent" | "patient",
  receivedAt: number,
): boolean {
  return lease !== undefined && ((lease.resting === true && urgency === "patient") || promptedAt > receivedAt);
}
