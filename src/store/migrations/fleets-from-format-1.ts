// Works out each fleet's state from the flags that format 1 kept.
import type {
  Applied,
  Candidate,
  FleetIdentity,
  LiveFleet,
  Retiring,
  Serving,
  ServingState,
} from "../../model/fleet.ts";
import { isAtRest } from "../../model/phase.ts";
import { NO_WRITES, type Patch, type Target, type Write, type Writes } from "../../model/writes.ts";
import { same } from "../../spec/index.ts";
import type { Fleet1, Record1, Retiring1, Target1, Update1 } from "./format-1.ts";

/** Format 1 remembered an unseen write until the fleet was next in line. This is as long as a read can lag. */
const IN_DOUBT_MS = 300_000;

export function backendOf({ kind }: Record1): string {
  return kind === "fleet" ? "spot-fleet" : "spot-instance";
}

export function servingFrom(fleet: Fleet1, record: Record1): Serving {
  const { trouble } = fleet;
  const problem = trouble?.fatal ? { reason: trouble.reason, message: trouble.message } : undefined;
  return { ...liveFrom(fleet, record), role: "serving", ...servingState(fleet, record), problem };
}

export function candidateFrom(fleet: Fleet1, record: Record1): Candidate {
  const { purpose, calls, calledAt = record.writtenAt, note, roleRefusedSince: since } = fleet;
  const base = { ...identityFrom(fleet, record), role: "candidate", purpose, applied: appliedFrom(fleet) } as const;
  if (fleet.id) {
    const unhealthy = note?.reason === "WaitingForHealth" ? note.message : undefined;
    return { ...liveFrom(fleet, record), ...base, state: "launching", since: waitingSince(fleet, record), unhealthy };
  }
  if (fleet.tokenMismatch) return { ...base, state: "tokenInUse", calledAt };
  const roleRefusal = note && since !== undefined ? { ...note, since } : undefined;
  if (calls.length > 0) return { ...base, state: "requested", calls, calledAt, roleRefusal };
  if (fleet.built) return { ...base, state: "built", roleRefusal };
  return { ...base, state: "planned", overlay: fleet.borrowed ?? {}, notBefore: 0 };
}

export function retiringFrom(fleet: Retiring1, record: Record1): Retiring {
  const { id, spec, since, calledAt, cancelledAt, terminate, drain } = fleet;
  const leaving = { ...identityFrom(fleet, record), role: "retiring", since, calledAt } as const;
  if (!id) {
    const rootDevices = record.serving?.rootDevices ?? {};
    return { ...leaving, state: "untraced", applied: spec === undefined ? undefined : { spec, cover: 0, rootDevices } };
  }
  const refusal = fleet.refusal === undefined ? undefined : { message: fleet.refusal, since, at: cancelledAt ?? since };
  const outgoing = { ...leaving, id, observed: fleet.seen, refusal, inService: fleet.served };
  if (cancelledAt !== undefined) return { ...outgoing, state: "cancelling", cancelledAt, terminate };
  if (!fleet.served || record.deleting) return { ...outgoing, state: "retired" };
  // Format 1 did not keep a retiring fleet's spec. Its successor's stands in, for the weights alone.
  const applied = { spec: record.serving?.spec ?? record.desired.spec, cover: 0, rootDevices: {} };
  const running = { purpose: "create", applied, timeline: {}, writes: NO_WRITES, tagging: {} } as const;
  return {
    ...outgoing,
    ...running,
    state: "yielding",
    targetGroups: drain?.targetGroups ?? [],
    drainedSince: drain?.deregisteredAt,
  };
}

function identityFrom({ token, generation }: Fleet1 | Retiring1, record: Record1): FleetIdentity {
  return { token, generation, backend: backendOf(record) };
}

function appliedFrom({ spec, fallback, rootDevices, unread }: Fleet1): Applied {
  return { spec, cover: fallback, rootDevices, unread };
}

function waitingSince({ waiting }: Fleet1, { writtenAt }: Record1): number {
  return waiting?.since ?? writtenAt;
}

function servingState(fleet: Fleet1, record: Record1): ServingState {
  const { phase } = record;
  const since = waitingSince(fleet, record);
  if (phase === "ended") return { state: "ended" };
  if (isAtRest(phase) && !fleet.trouble?.fatal && !record.backoffs.observe)
    return { state: fleet.ready || fleet.errorSince !== undefined ? "ready" : "scheduled" };
  if (!fleet.ready) return { state: "launching", since };
  return fleet.waiting || phase === "updating" ? { state: "updating", since } : { state: "ready" };
}

function liveFrom(fleet: Fleet1, record: Record1): Omit<LiveFleet, "role" | "state"> {
  const { id = "", purpose, calledAt = record.writtenAt, seen, trouble, errorSince: since, retagFrom } = fleet;
  const { everActive: wasActive, firstFulfilledAt, missingSince, shortSince, taggedThrough, adoptedThrough } = fleet;
  const cause =
    trouble && !trouble.timedOut ? { reason: trouble.reason, message: trouble.message, canPass: true } : undefined;
  const error = since === undefined ? undefined : { since, cause };
  const earlier = retagFrom && { specs: retagFrom, until: fleet.retagUntil ?? 0 };
  return {
    ...identityFrom(fleet, record),
    id,
    purpose,
    calledAt,
    applied: appliedFrom(fleet),
    observed: seen,
    timeline: { wasActive, firstFulfilledAt, missingSince, shortSince, error },
    writes: writesFrom(fleet, record),
    tagging: { taggedThrough, adoptedThrough, earlier, last: fleet.lastTagging },
  };
}

function writesFrom(fleet: Fleet1, { writtenAt }: Record1): Writes {
  const { attempts = [], strays = [], update, modifyCalls: tries = 0, note } = fleet;
  const latest = update && writeFrom(update, fleet);
  const overtaken = attempts.filter((attempt) => !(latest && same(attempt, update?.target)));
  const inDoubt = [
    ...overtaken.map((attempt) => ({ ...targetFrom(attempt), until: writtenAt + IN_DOUBT_MS })),
    ...strays.map((stray) => ({ ...targetFrom(stray), until: stray.until })),
  ];
  return { latest, inDoubt, tries, lastError: note?.reason.startsWith("WaitingFor") ? undefined : note };
}

function writeFrom(update: Update1, { attempts, strays = [] }: Fleet1): Write | undefined {
  const { target, sentAt: at } = update;
  if (at === undefined) return undefined;
  const isUnanswered = strays.some(({ spec, fallback }) => same({ spec, fallback }, target));
  return { patch: patchFrom(update), at, state: !attempts ? "seen" : isUnanswered ? "sent" : "accepted" };
}

function targetFrom({ spec, fallback }: Target1): Target {
  return { spec, cover: fallback, overlay: {} };
}

function patchFrom({ target, writes }: Update1): Patch {
  const capacities = {
    target_capacity: writes.targetCapacity,
    on_demand_target_capacity: writes.onDemandTargetCapacity,
  };
  const changed = Object.entries({ ...capacities, launch_template_config: writes.templates }).filter(
    ([, value]) => value !== undefined,
  );
  // The excess policy went with every call, so it is known to be a change only if it was all that the call had.
  const isPolicyChange = changed.length === 0 && writes.excessPolicy !== undefined;
  return {
    target: { ...targetFrom(target), overlay: capacities },
    settings: isPolicyChange ? ["excess_capacity_termination_policy"] : changed.map(([name]) => name),
    restated: {},
    tags: { ...Object.fromEntries(writes.removeTags.map((key) => [key, null])), ...writes.setTags },
  };
}
