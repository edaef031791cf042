// Answers any number of events with one question to EC2, and one write for each resource that they are about.
import pMap from "p-map";
import type { Ec2 } from "../aws/ec2.ts";
import { instancesWhere } from "../aws/instances.ts";
import { heldUntil } from "../core/backoff.ts";
import { isUrgent, noticed } from "../core/prompts.ts";
import { outageOf } from "../core/status/phase.ts";
import { distinct, groupBy } from "../lib/collections.ts";
import type { Prompt } from "../model/backend.ts";
import type { Notice, Ref, Resource } from "../model/resource.ts";
import { currentOwners, ownedIds } from "../store/owners.ts";
import { readRecord, saveRecord, untilWritten } from "../store/records.ts";
import { leased } from "../workflow/lease.ts";
import { ensureRunning, type StartingPorts } from "../workflow/start.ts";
import type { CorePorts } from "../workflow/world.ts";
import { type BusEvent, signalOf } from "./signals.ts";

// An execution that dies sooner than this would most likely die again. The scan restarts it at its slower pace.
const MIN_LIFE_MS = 30_000;
const RESOURCES_AT_ONCE = 16;

export type EventPorts = StartingPorts & CorePorts & { ec2: Ec2 };

export interface Delivery {
  id: string;
  event: BusEvent | null;
  sentAt: number;
}

/** Events that were not answered, and must be delivered again. */
export interface Failure {
  deliveries: Delivery[];
  error: unknown;
}

interface Noticed extends Delivery {
  notice: Notice;
}

interface Prompted extends Delivery {
  prompt: Prompt;
  notice?: Notice;
}

/** A failure holds up only the events that needed what failed. */
export async function onEvents(ports: EventPorts, deliveries: readonly Delivery[]): Promise<Failure[]> {
  const failures: Failure[] = [];
  async function attempt<D extends Delivery, T>(some: D[], work: (some: D[]) => Promise<T>): Promise<T | undefined> {
    if (some.length === 0) return undefined;
    return work(some).catch((error: unknown) => void failures.push({ deliveries: some, error }));
  }
  async function answerAll(all: Prompted[]): Promise<void> {
    const groups = (await attempt(all, (some) => byOwner(ports, some))) ?? [];
    const answerOne = ([owner, own]: [Ref, Prompted[]]): Promise<void> =>
      attempt(own, (some) => answer(ports, owner, some));
    await pMap(groups, answerOne, { concurrency: RESOURCES_AT_ONCE });
  }

  const signals = deliveries.flatMap((delivery) => {
    const signal = signalOf(delivery.event, ports.backends);
    return signal ? [{ ...delivery, ...signal }] : [];
  });
  const notices = signals.filter((signal) => signal.is === "notice");
  const traced = (await attempt(notices, (some) => trace(ports, some))) ?? [];
  await answerAll([...signals.filter((signal) => signal.is === "prompt"), ...traced]);
  await pMap(
    signals.filter((signal) => signal.is === "execution"),
    (ended) => attempt([ended], () => restart(ports, ended.ref, ended.execution)),
    { concurrency: RESOURCES_AT_ONCE },
  );
  return failures;
}

/** A notice names only its instance, so EC2 is asked what launched that. */
async function trace({ ec2, backends }: EventPorts, notices: readonly Noticed[]): Promise<Prompted[]> {
  const instances = await instancesWhere(ec2, "instance-id", distinct(notices.map(({ notice }) => notice.instanceId)));
  const launchers = new Map(
    instances.map((instance) => [instance.facts.id, backends.flatMap((one) => one.launcherOf(instance) ?? [])[0]]),
  );
  return notices.flatMap((delivery) => {
    const id = launchers.get(delivery.notice.instanceId);
    return id ? [{ ...delivery, prompt: { id, about: "instances" } }] : [];
  });
}

async function byOwner({ table }: EventPorts, all: readonly Prompted[]): Promise<[Ref, Prompted[]][]> {
  const owners = await currentOwners(table, distinct(all.map(({ prompt }) => prompt.id)));
  const groups = groupBy(all, ({ prompt }) => owners.get(prompt.id)?.uid ?? "");
  return [...groups.values()].flatMap((group): [Ref, Prompted[]][] => {
    const owner = group[0] && owners.get(group[0].prompt.id);
    return owner ? [[owner, group]] : [];
  });
}

async function restart(ports: StartingPorts, ref: Ref, execution: string): Promise<void> {
  const resource = await readRecord(ports.table, ref);
  if (resource?.lease?.execution === execution && ports.now() >= resource.lease.since + MIN_LIFE_MS)
    await ensureRunning(ports, resource);
}

async function answer(ports: StartingPorts, owner: Ref, all: readonly Prompted[]): Promise<void> {
  const toStart = await untilWritten(owner, async () => {
    const stored = await readRecord(ports.table, owner);
    const ids = ownedIds(stored);
    const own = all.filter(({ prompt }) => ids.includes(prompt.id));
    if (!stored || own.length === 0) return null;
    const now = ports.now();
    const urgency = own.some(({ prompt, notice }) => notice?.toDrain || isUrgent(stored, prompt, now))
      ? "urgent"
      : "patient";
    const noted = noticed(
      stored,
      own.flatMap(({ notice }) => notice ?? []),
      now,
    );
    const needsLook = (urgency === "urgent" || !willLookAnyway(stored, own)) && !heldUntil(outageOf(stored), now);
    const edited = needsLook ? leased({ ...noted, promptedAt: now }, urgency, ports.randomId(), now) : noted;
    const saved = await saveRecord(ports, stored, edited);
    // A lease still at its first step may be from an earlier delivery that failed before the start.
    return saved && (saved.lease?.step === "Validate" || urgency === "urgent" ? saved : null);
  });
  if (toStart) await ensureRunning(ports, toStart);
}

/** An execution that is waiting looks again by itself, and so does one that was prompted after these were sent. */
function willLookAnyway({ lease, promptedAt = 0 }: Resource, deliveries: readonly Delivery[]): boolean {
  return lease !== undefined && (lease.resting === true || deliveries.every(({ sentAt }) => promptedAt > sentAt));
}
