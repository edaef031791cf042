import type { Reason, Setback } from "../store/record.ts";

const SECOND = 1_000;
const MINUTE = 60 * SECOND;

export const TIMING = {
  /** EC2's reads lag its writes. For this long, a read that contradicts our last write is not believed. */
  staleRead: 10 * SECOND,
  /** AWS says that a new id can be unknown to a read for up to five minutes. */
  notYetVisible: 5 * MINUTE,
  /** A fleet that we have seen must stay unknown this long to count as vanished. */
  vanished: 30 * SECOND,
  /** A fleet's history lags by up to 30 seconds. */
  historyLag: 45 * SECOND,
  rolePropagation: 2 * MINUTE,
  /** A create call that we lost track of has surely ended after this long: a step's Lambda lives one minute. */
  lostCall: 90 * SECOND,
  /** After submissions in quick succession, a new fleet waits for a pause this long. */
  burst: 2 * SECOND,
  /** An error that lasts this long, on a fleet that has worked, is healed by a replacement. */
  stuckInError: 5 * MINUTE,
  lastingShortfall: 15 * MINUTE,
  /** A wait longer than this ends the execution; the scan picks the work up again. */
  longestWait: MINUTE,
  /** How long an execution follows something that holds nothing up, before it leaves that to the scan. */
  follow: 15 * MINUTE,
  /** A fleet that has lasted this long since it was recreated starts with no backoff next time. */
  healHeld: 15 * MINUTE,
} as const;

/** Soon at first, then less often: a quarter of the time already waited, from 1 to 20 seconds. */
export function nextPoll(now: number, since: number): number {
  return now + Math.min(20 * SECOND, Math.max(SECOND, Math.floor((now - since) / (4 * SECOND)) * SECOND));
}

/** `slow` is for tries that each make a fleet: 1, 2, 4... minutes, up to an hour. `quick` is 2, 4, 8... seconds, up to 15 minutes. */
export function setbackAfter(
  previous: Setback | undefined,
  cause: Reason,
  now: number,
  pace: "slow" | "quick",
): Setback {
  const [first, longest] = pace === "slow" ? [MINUTE, 60 * MINUTE] : [2 * SECOND, 15 * MINUTE];
  const attempts = (previous?.attempts ?? 0) + 1;
  const retryAt = now + Math.min(longest, first * 2 ** (attempts - 1));
  return { reason: cause.reason, message: cause.message, attempts, at: now, retryAt };
}

/** Counts a recreation. The next one is held back until 2, 6, 18... seconds after it, up to 10 minutes. */
export function healAfter(previous: Setback | undefined, cause: Reason, now: number): Setback {
  const recent = previous && now < (previous.retryAt ?? previous.at) + TIMING.healHeld;
  const attempts = recent ? previous.attempts + 1 : 1;
  const retryAt = now + Math.min(10 * MINUTE, 2 * SECOND * 3 ** (attempts - 1));
  return { reason: cause.reason, message: cause.message, attempts, at: now, retryAt };
}

/** The time a setback ends, while it is in force. */
export function heldUntil(setback: Setback | undefined, now: number): number | undefined {
  return setback?.retryAt !== undefined && setback.retryAt > now ? setback.retryAt : undefined;
}

export function earliest(...times: readonly (number | undefined)[]): number | undefined {
  const known = times.filter((time) => time !== undefined);
  return known.length > 0 ? Math.min(...known) : undefined;
}
