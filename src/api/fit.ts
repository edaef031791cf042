// Keeps an answer within what a Lambda may return. Whatever is left out for that is named in the answer.
import { bytesInAnswer, MAX_ANSWER_BYTES } from "../lib/answer-size.ts";
import { firstWithin } from "../lib/collections.ts";
import type { Change, List, Omitted } from "./model.ts";

/** As many of the first items as fit in `budget` bytes of an answer. */
export function firstInBytes<T>(items: readonly T[], budget: number): T[] {
  return firstWithin(items, budget, bytesInAnswer);
}

/** Cuts a page short. Its first item always stays, so that paging gets on. */
export function pageOf<T>(all: readonly T[], next: string | undefined, positionOf: (item: T) => string): List<T> {
  const items = all.slice(0, Math.max(1, firstInBytes(all, MAX_ANSWER_BYTES).length));
  const last = items.at(-1);
  return { items, next: last !== undefined && items.length < all.length ? positionOf(last) : (next ?? null) };
}

/** Those that force a replacement are the last to go. */
export function withChangesThatFit<T extends { changes: Change[] }>(whole: T): T & { omitted?: Omitted } {
  if (bytesInAnswer(whole) <= MAX_ANSWER_BYTES) return whole;
  const byWeight = whole.changes.toSorted((a, b) => Number(b.forces_replacement) - Number(a.forces_replacement));
  const changes = firstInBytes(byWeight, MAX_ANSWER_BYTES - bytesInAnswer({ ...whole, changes: [] }));
  return { ...whole, changes, omitted: omission("changes", whole.changes.length - changes.length) };
}

export function omission(path: string, count: number | undefined): Omitted | undefined {
  return count ? [{ path, count }] : undefined;
}
