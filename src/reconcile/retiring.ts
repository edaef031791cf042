// Works through the list of fleets to cancel.
import { note, warn } from "../store/draft.ts";
import type { ResourceRecord, Retiring } from "../store/record.ts";
import { sightingOf } from "./sightings.ts";
import { isAlive, isFulfilled } from "./slot.ts";
import { earliest, heldUntil, nextPoll, TIMING } from "./timing.ts";
import type { Pass, Progress } from "./world.ts";

const MAX_KEPT = 20;

export interface Retirement extends Omit<Progress, "phase"> {
  /** Some fleet that can be cancelled has not been yet, so the resource has not settled. */
  pending: boolean;
}

export function tendRetiring(pass: Pass, successorEnded: boolean): Retirement {
  const { record, now } = pass;
  const finished = record.retiring.filter((fleet) => isFinished(pass, fleet));
  record.retiring = record.retiring.filter((fleet) => !finished.includes(fleet));
  // A fleet with this token may yet turn up: one we never saw end, or one made by a late call after EC2 forgot the token.
  pass.abandoned.push(...finished.map(({ token, terminate }) => ({ token, terminate })));
  if (record.retiring.length === 0) record.backoffs.cancel = undefined;
  const held = heldUntil(record.backoffs.cancel, now);
  // Whatever went before, a fleet that serves is cancelled only on a read that shows its successor fulfilled.
  const successorServes = isFulfilled(record.serving) && record.serving?.missingSince === undefined;
  const mayLoseCapacity = !record.deleting && !successorEnded && !successorServes;

  const moves = record.retiring.map((fleet): Retirement => {
    // A fleet that EC2 stopped showing may be serving all the same.
    const holdsCapacity =
      fleet.seen?.state === "cancelled_running" ||
      fleet.seen?.state === "vanished" ||
      (isAlive(fleet.seen) && (fleet.seen?.fulfilled ?? 0) > 0);
    const spared = fleet.served && holdsCapacity && mayLoseCapacity && fleet.drain?.deregisteredAt === undefined;
    fleet.due = undefined;
    if (!fleet.id) return { pending: false, wakeAt: Math.max(now + 3_000, nextPoll(now, fleet.since)) };
    const refusedJustNow = fleet.refusal !== undefined && isAlive(fleet.seen) && now < fleet.since + TIMING.longestWait;
    if (spared || !needsCancel(fleet, now))
      return { pending: !spared && refusedJustNow, wakeAt: follow(now, fleet.cancelledAt ?? fleet.since) };
    if (record.paused) return { pending: false };
    if (held !== undefined) return { pending: now < fleet.since + TIMING.longestWait, wakeAt: held };

    const drain = record.deleting || fleet.cancelledAt !== undefined || !isAlive(fleet.seen) ? undefined : fleet.drain;
    const drainedAt = drain?.deregisteredAt === undefined ? undefined : drain.deregisteredAt + drain.timeoutMs;
    if (drainedAt !== undefined && now < drainedAt)
      return { pending: true, wakeAt: Math.min(drainedAt, now + TIMING.longestWait) };
    fleet.due = drain && drainedAt === undefined ? "Drain" : "Cancel";
    return { pending: true, step: fleet.due };
  });
  return {
    pending: moves.some((move) => move.pending),
    step: moves.find((move) => move.step)?.step,
    wakeAt: earliest(...moves.map((move) => move.wakeAt)),
  };
}

export function dueFor(record: ResourceRecord, step: Retiring["due"]): (Retiring & { id: string })[] {
  return record.retiring.flatMap((fleet) => (fleet.due === step && fleet.id ? [{ ...fleet, id: fleet.id }] : []));
}

function follow(now: number, since: number): number | undefined {
  return now < since + TIMING.follow ? nextPoll(now, since) : undefined;
}

/** Also again, when a cancel that EC2 answered has had time to show and does not. */
function needsCancel({ seen, cancelledAt, refusal, since }: Retiring, now: number): boolean {
  if (seen?.state === "cancelled_terminating") return false;
  if (cancelledAt === undefined) return true;
  return now >= (refusal ? nextPoll(cancelledAt, since) : cancelledAt + TIMING.staleRead);
}

function isFinished(pass: Pass, fleet: Retiring): boolean {
  const { record, world } = pass;
  const { id, seen, terminate } = fleet;
  if (seen?.state === "cancelled" || seen?.state === "failed") {
    if (fleet.cancelledAt !== undefined) note(pass, "Cancelled", `${id} is cancelled and its instances are gone.`);
    return true;
  }
  if (id && seen?.state === "cancelled_running" && !terminate) {
    record.kept = [...record.kept, id].slice(-MAX_KEPT);
    warn(
      pass,
      "InstancesKept",
      `${id} is cancelled. Its instances keep running, as terminate_instances_on_delete asks.`,
    );
    return true;
  }
  // A delete is not held up for the five minutes that a new fleet may stay invisible: the scan covers those.
  const searchMs = TIMING.lostCall + (record.deleting ? 0 : TIMING.notYetVisible);
  const neverMade =
    !id &&
    world.byToken !== undefined &&
    fleet.since <= world.observedAt &&
    world.observedAt >= fleet.calledAt + searchMs;
  const canBeInvisible = !seen && world.observedAt < fleet.calledAt + TIMING.notYetVisible;
  const cancelSent = fleet.cancelledAt !== undefined || seen?.state === "cancelled_terminating";
  const forgotten = sightingOf(pass, fleet) === null && cancelSent && !canBeInvisible;
  return neverMade || forgotten;
}
