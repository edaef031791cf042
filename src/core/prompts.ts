// What one of EC2's events does to the record.
import { distinct } from "../lib/collections.ts";
import type { Prompt } from "../model/backend.ts";
import { hasId } from "../model/fleet.ts";
import { type Notice, type Resource, warn } from "../model/resource.ts";
import { unconfirmedWrite } from "../model/writes.ts";
import { TIMING } from "./timing.ts";

// An interruption notice also says that its instance is not ready, so every recent one is kept.
const NOTICES_REMEMBERED = { always: 20, ifRecent: 1_000 };
const MAX_LISTED = 10;

const NOTICE_TEXTS: Readonly<Record<Notice["reason"], [ofOne: string, ofMany: string]>> = {
  InterruptionWarning: [
    "has its two-minute notice: EC2 is reclaiming it, or scaling its fleet in.",
    "have their two-minute notice: EC2 is reclaiming them, or scaling their fleet in.",
  ],
  RebalanceRecommendation: ["is at a raised risk of interruption.", "are at a raised risk of interruption."],
};

/** Those that came together make one event of each kind, so that a storm does not flood the history. */
export function noticed(resource: Resource, arrived: readonly Notice[], now: number): Resource {
  const keyOf = ({ reason, instanceId }: Notice): string => `${reason} ${instanceId}`;
  const known = new Set(resource.notices.map(keyOf));
  const fresh = [...new Map(arrived.filter((one) => !known.has(keyOf(one))).map((one) => [keyOf(one), one])).values()];
  if (fresh.length === 0) return resource;
  const all = [...resource.notices, ...fresh.map((one) => ({ ...one, at: now }))].slice(-NOTICES_REMEMBERED.ifRecent);
  const isRecent = (one: Notice): boolean =>
    one.reason === "InterruptionWarning" && now < (one.at ?? 0) + TIMING.longestLag;
  const notices = all.filter((one, index) => isRecent(one) || index >= all.length - NOTICES_REMEMBERED.always);
  return distinct(fresh.map(({ reason }) => reason)).reduce(
    (noted: Resource, reason) => warn(noted, reason, textOf(reason, fresh)),
    { ...resource, notices },
  );
}

function textOf(reason: Notice["reason"], notices: readonly Notice[]): string {
  const ids = notices.filter((one) => one.reason === reason).map(({ instanceId }) => instanceId);
  const [ofOne, ofMany] = NOTICE_TEXTS[reason];
  const named = ids.slice(0, MAX_LISTED).join(", ");
  if (ids.length > MAX_LISTED) return `${ids.length} instances ${ofMany} Among them: ${named}.`;
  return `${named} ${ids.length === 1 ? ofOne : ofMany}`;
}

/** Someone else has ended or changed a fleet that we rely on, so it cannot wait for an execution's next poll. */
export function isUrgent({ fleets }: Resource, { id, about }: Prompt, now: number): boolean {
  const fleet = fleets.filter(hasId).find((one) => one.id === id);
  if (!fleet || fleet.role === "retiring" || about === "instances") return false;
  const { writes } = fleet;
  const mayBeOurs = unconfirmedWrite(writes) !== undefined || now < (writes.latest?.at ?? 0) + TIMING.staleRead;
  return about === "end" || !mayBeOurs;
}
