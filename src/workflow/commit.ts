// Stores what a pass of the core decided, and tells the world.
import { type EventBus, putEvents } from "../aws/event-bus.ts";
import { newestPolicy } from "../core/goal.ts";
import { leftRunning } from "../core/status/left-running.ts";
import { phaseOf } from "../core/status/phase.ts";
import { readBackOf } from "../core/status/read-back.ts";
import type { Trouble } from "../core/status/trouble.ts";
import { troublesOf } from "../core/status/troubles.ts";
import { alertOf } from "../core/status/verdict.ts";
import type { World } from "../core/world.ts";
import { digest } from "../lib/digest.ts";
import { count } from "../lib/words.ts";
import type { NewEvent } from "../model/events.ts";
import { fleetWith, type Resource, servingOf } from "../model/resource.ts";
import { describeError, type LogFields } from "../runtime/log.ts";
import { metered } from "../store/meter.ts";
import type { Ports } from "../store/ports.ts";
import { readRecord, saveRecord } from "../store/records.ts";

export type AnnouncingPorts = Ports & { bus: EventBus };

const ANNOUNCED = ["Ready", "Failed", "Drifted", "Healed", "Contested"];

/** Undefined if the record has changed since `before` was read. */
export async function commit(
  ports: AnnouncingPorts,
  before: Resource,
  after: Resource,
  world: World,
): Promise<Resource | undefined> {
  const readBack = await storeReadBack(ports, after, world);
  const { alerted, cause } = alertOf(after, troublesOf(after, world));
  const next = await metered(ports, before, { ...after, readBack: readBack ?? after.readBack, alerted });
  const saved = await saveRecord(ports, before, next);
  if (saved) {
    await announce(ports, saved, after.outbox.events);
    if (cause) await alert(ports, saved, cause);
    const forgotten = before.fleets.filter(({ token }) => !fleetWith(saved, token));
    await Promise.all(forgotten.map(({ token }) => ports.documents.remove(before, "request", token)));
  }
  if (!readBack) return saved;

  // After a conflict, our write may still have gone through and been followed by another.
  const inUse = (saved ?? (await readRecord(ports.table, before)))?.readBack?.key;
  const unused = inUse === readBack.key ? before.readBack?.key : readBack.key;
  if (unused) await ports.documents.remove(before, "observed", unused);
  return saved;
}

/** Answers where it is, unless there is none or the stored one is the same. */
async function storeReadBack(ports: Ports, resource: Resource, world: World): Promise<Resource["readBack"]> {
  if (!world.inventory) return undefined;
  const readBack = readBackOf(resource, world.inventory, world);
  const fingerprint = digest(readBack);
  if (fingerprint === resource.readBack?.digest) return undefined;
  const key = ports.randomId();
  await ports.documents.put(resource, "observed", key, readBack);
  return { key, digest: fingerprint };
}

/** The record is the truth, so a failure to publish is logged and holds nothing up. */
export async function announce(ports: AnnouncingPorts, resource: Resource, events: readonly NewEvent[]): Promise<void> {
  const { log } = ports;
  const news = events.filter(({ reason }) => ANNOUNCED.includes(reason));
  if (news.length === 0) return;
  const failures = news.filter(({ reason }) => reason === "Failed").length;
  if (failures > 0) log.count("ReconcileFailed", failures);
  if (news.some(({ reason }) => reason === "Contested")) log.count("Contested", 1);
  const about = { kind: resource.kind, name: resource.name, generation: resource.desired.generation };
  const status = { ...about, phase: phaseOf(resource), id: servingOf(resource)?.id ?? null };
  await publish(
    ports,
    about,
    news.map(({ reason, message }) => ({ type: `Spotkeeper ${reason}`, detail: { ...status, message } })),
  );
}

/** A CloudWatch alarm's text is fixed, so this event, which a rule sends to the same topic, says which resource and why. */
async function alert(ports: AnnouncingPorts, resource: Resource, cause: Trouble): Promise<void> {
  const { kind, name, desired } = resource;
  const about = { kind, name, generation: desired.generation };
  const { reason, message, fix } = cause;
  // EventBridge puts a value into a rule's text as it is, so a quote or a line break would lose the message.
  const text = `${reason}: ${message} ${fix}`.replace(/["\\]/g, "'").replace(/\s+/g, " ");
  await publish(ports, about, [
    { type: "Spotkeeper NeedsAttention", detail: { ...about, reason, message, fix, text } },
  ]);
}

/** A resource's own events go with its record, so its last word is on the bus. */
export async function announceDeleted(ports: AnnouncingPorts, resource: Resource, world: World): Promise<void> {
  const about = { kind: resource.kind, name: resource.name, generation: resource.desired.generation };
  const left = leftRunning(resource, newestPolicy(resource, world), await ports.documents.readBackOf(resource));
  const message = left ? `It is deleted, and leaves ${count(left.count, "instance")} running.` : "It is deleted.";
  await publish(ports, about, [
    { type: "Spotkeeper Deleted", detail: { ...about, message, left_running: left ?? null } },
  ]);
}

async function publish(
  { bus, log }: AnnouncingPorts,
  about: LogFields,
  events: Parameters<typeof putEvents>[1],
): Promise<void> {
  try {
    await putEvents(bus, events);
  } catch (error) {
    log.error("Could not publish an event", { ...about, error: describeError(error) });
  }
}
