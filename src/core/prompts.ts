// What one of EC2's events does to the record.
import type { Prompt } from "../model/backend.ts";
import { hasId } from "../model/fleet.ts";
import { type Notice, type Resource, warn } from "../model/resource.ts";
import { unconfirmedWrite } from "../model/writes.ts";
import { TIMING } from "./timing.ts";

// An interruption notice also says that its instance is not ready, so every recent one is kept.
const NOTICES_REMEMBERED = { always: 20, ifRecent: 1_000 };

const NOTICE_TEXTS: Readonly<Record<Notice["reason"], string>> = {
  InterruptionWarning: "has its two-minute notice: EC2 is reclaiming it, or scaling its fleet in.",
  RebalanceRecommendation: "is at a raised risk of interruption.",
};

export function noticed(resource: Resource, notice: Notice, now: number): Resource {
  const { reason, instanceId } = notice;
  if (resource.notices.some((known) => known.reason === reason && known.instanceId === instanceId)) return resource;
  const all = [...resource.notices, { ...notice, at: now }].slice(-NOTICES_REMEMBERED.ifRecent);
  const isRecent = (one: Notice): boolean =>
    one.reason === "InterruptionWarning" && now < (one.at ?? 0) + TIMING.longestLag;
  const notices = all.filter((one, index) => isRecent(one) || index >= all.length - NOTICES_REMEMBERED.always);
  return warn({ ...resource, notices }, reason, `${instanceId} ${NOTICE_TEXTS[reason]}`);
}

/** Someone else has ended or changed a fleet that we rely on, so it cannot wait for an execution's next poll. */
export function isUrgent({ fleets }: Resource, { id, about }: Prompt, now: number): boolean {
  const fleet = fleets.filter(hasId).find((one) => one.id === id);
  if (!fleet || fleet.role === "retiring" || about === "instances") return false;
  const { writes } = fleet;
  const mayBeOurs = unconfirmedWrite(writes) !== undefined || now < (writes.latest?.at ?? 0) + TIMING.staleRead;
  return about === "end" || !mayBeOurs;
}
