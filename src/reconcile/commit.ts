// Stores what a pass of the pure core decided.
import { type EventBus, putEvents } from "../aws/event-bus.ts";
import { describeError } from "../runtime/log.ts";
import type { Note } from "../store/draft.ts";
import { digest } from "../store/format.ts";
import { markAbandoned } from "../store/owners.ts";
import type { ResourceRecord } from "../store/record.ts";
import { readRecord, saveDraft } from "../store/records.ts";
import type { Ports } from "../workflow/ports.ts";
import { detailOf } from "./inventory.ts";
import type { Pass } from "./world.ts";

export type AnnouncingPorts = Ports & { bus: EventBus };

const ANNOUNCED = ["Ready", "Failed", "Drifted", "Healed"];

export async function keepProofs(ports: Ports, { abandoned, now }: Pass): Promise<void> {
  await Promise.all(abandoned.map((token) => markAbandoned(ports.table, token, now)));
}

/** Undefined if the record has changed since `before` was read. */
export async function commitPass(
  ports: AnnouncingPorts,
  before: ResourceRecord,
  pass: Pass,
): Promise<ResourceRecord | undefined> {
  const { record, world } = pass;
  const detail = world.inventory && !record.deleting ? detailOf(record, world, world.inventory) : undefined;
  const detailDigest = detail && digest(detail);
  const replacesDetail = detailDigest !== undefined && detailDigest !== before.detail?.digest;
  const key = ports.randomId();
  if (replacesDetail) {
    await ports.documents.put(record, "observed", key, detail);
    record.detail = { key, digest: detailDigest };
  }
  await keepProofs(ports, pass);

  const saved = await saveDraft(ports, before, pass);
  if (saved) await announce(ports, saved, pass.notes);
  if (!replacesDetail) return saved;
  // After a conflict, our write may still have gone through and been followed by another.
  const inUse = (saved ?? (await readRecord(ports.table, record)))?.detail?.key;
  const unused = inUse === key ? before.detail?.key : key;
  if (unused) await ports.documents.remove(record, "observed", unused);
  return saved;
}

/** The record is the truth, so a failure to publish is logged and holds nothing up. */
export async function announce(ports: AnnouncingPorts, record: ResourceRecord, notes: readonly Note[]): Promise<void> {
  const { kind, name, desired, phase, serving } = record;
  const news = notes.filter((entry) => ANNOUNCED.includes(entry.reason));
  if (news.length === 0) return;
  const failures = news.filter((entry) => entry.reason === "Failed").length;
  if (failures > 0) ports.log.count("ReconcileFailed", failures);
  const about = { kind, name, generation: desired.generation, phase, id: serving?.id ?? null };
  try {
    await putEvents(
      ports.bus,
      news.map(({ reason, message }) => ({ type: `Spotkeeper ${reason}`, detail: { ...about, message } })),
    );
  } catch (error) {
    ports.log.error("Could not publish an event", {
      kind,
      name,
      generation: desired.generation,
      error: describeError(error),
    });
  }
}
