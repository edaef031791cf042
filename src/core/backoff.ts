import type { Backoff, Reason } from "../model/reason.ts";

const SECOND = 1_000;
const MINUTE = 60 * SECOND;

const PACES = {
  /** For tries that each make a fleet: 1, 2, 4... minutes. */
  slow: { firstMs: MINUTE, factor: 2, longestMs: 60 * MINUTE },
  quick: { firstMs: 2 * SECOND, factor: 2, longestMs: 15 * MINUTE },
  /** Between one recreation of a lost fleet and the next: 2, 6, 18... seconds. */
  recreation: { firstMs: 2 * SECOND, factor: 3, longestMs: 10 * MINUTE },
} as const;

/** A recreated fleet that lasts this long past its backoff starts afresh next time. */
const RECREATION_FORGOTTEN_MS = 15 * MINUTE;

export type Pace = keyof typeof PACES;

export function backoffAfter(previous: Backoff | undefined, cause: Reason, now: number, pace: Pace): Required<Backoff> {
  const { firstMs, factor, longestMs } = PACES[pace];
  const isForgotten = pace === "recreation" && now >= (previous?.retryAt ?? now) + RECREATION_FORGOTTEN_MS;
  const attempts = previous && !isForgotten ? previous.attempts + 1 : 1;
  const retryAt = now + Math.min(longestMs, firstMs * factor ** (attempts - 1));
  return { reason: cause.reason, message: cause.message, attempts, at: now, retryAt };
}

/** The time a backoff ends, while it is in force. */
export function heldUntil(backoff: Backoff | undefined, now: number): number | undefined {
  return backoff?.retryAt !== undefined && backoff.retryAt > now ? backoff.retryAt : undefined;
}
