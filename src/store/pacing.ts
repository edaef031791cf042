// EC2's rate limits are per account, so all our Lambdas share one schedule for each call. An item holds the time at
// which the schedule is next free; a caller moves it on with one atomic write.

import type { Table } from "../runtime/table.ts";
import { FIRST_FORMAT } from "./format.ts";

async function book(
  table: Table,
  schedule: string,
  now: number,
  gapMs: number,
  horizonMs: number,
): Promise<number | undefined> {
  const key = { pk: `pace#${schedule}`, sk: "pace" };
  const idle = { is: "atMost", attribute: "freeAt", value: now } as const;
  if (await table.put({ ...key, format: FIRST_FORMAT, freeAt: now + gapMs }, idle)) return now + gapMs;
  return table.add(key, "freeAt", gapMs, { above: now, atMost: now + horizonMs });
}

/** Whether a call fits in a token bucket now. */
export async function takeToken(
  table: Table,
  bucket: string,
  now: number,
  perSecond: number,
  burst: number,
): Promise<boolean> {
  const gapMs = Math.ceil(1000 / perSecond);
  return (await book(table, bucket, now, gapMs, gapMs * (burst - 1))) !== undefined;
}

/** Takes the next free place in a queue, and answers how many milliseconds away it is. */
export async function joinQueue(table: Table, queue: string, now: number, perSecond: number): Promise<number> {
  const longestMs = 3_600_000;
  return ((await book(table, queue, now, Math.ceil(1000 / perSecond), longestMs)) ?? now + longestMs) - now;
}
