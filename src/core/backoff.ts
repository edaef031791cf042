import type { Backoff, Cause, Reason } from "../model/reason.ts";

const SECOND = 1_000;
const MINUTE = 60 * SECOND;

// `tries` bounds the attempts at a cause that may never pass: one to three hours' worth.
const PACES = {
  /** For tries that each make a fleet: 1, 2, 4... minutes. */
  slow: { firstMs: MINUTE, factor: 2, longestMs: 60 * MINUTE, tries: 8 },
  quick: { firstMs: 2 * SECOND, factor: 2, longestMs: 15 * MINUTE, tries: 16 },
  /** Between one recreation of a lost fleet and the next: 2, 6, 18... seconds. */
  recreation: { firstMs: 2 * SECOND, factor: 3, longestMs: 10 * MINUTE, tries: 16 },
} as const;

/** A recreated fleet that lasts this long past its backoff starts afresh next time. */
const RECREATION_FORGOTTEN_MS = 15 * MINUTE;

export type Pace = keyof typeof PACES;

export function backoffAfter(
  previous: Backoff | undefined,
  cause: Reason,
  now: number,
  pace: Pace,
): Backoff & { retryAt: number } {
  const { firstMs, factor, longestMs } = PACES[pace];
  const isForgotten = pace === "recreation" && now >= (previous?.retryAt ?? now) + RECREATION_FORGOTTEN_MS;
  const attempts = previous && !isForgotten ? previous.attempts + 1 : 1;
  const retryAt = now + Math.min(longestMs, firstMs * factor ** (attempts - 1));
  return { reason: cause.reason, message: cause.message, attempts, at: now, retryAt };
}

/** The same, but with no retry if the cause needs the user, or is unknown and has had its tries. */
export function backoffOrStop(previous: Backoff | undefined, cause: Cause, now: number, pace: Pace): Backoff {
  const { findings } = cause;
  const backoff = { ...backoffAfter(previous, cause, now, pace), ...(findings && { findings }) };
  const stops = !cause.canPass || (cause.isUnknown && backoff.attempts >= PACES[pace].tries);
  return stops ? { ...backoff, retryAt: undefined } : backoff;
}

export function hasStopped(backoff: Backoff | undefined): boolean {
  return backoff !== undefined && backoff.retryAt === undefined;
}

/** The time a backoff ends, while it is in force. One that has stopped never does. */
export function heldUntil(backoff: Backoff | undefined, now: number): number | undefined {
  const until = backoff && (backoff.retryAt ?? Number.POSITIVE_INFINITY);
  return until !== undefined && until > now ? until : undefined;
}
