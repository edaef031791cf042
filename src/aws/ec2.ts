import { EC2Client, type Tag } from "@aws-sdk/client-ec2";
import type { Runtime, Services } from "../runtime/runtime.ts";
import { clientSettings } from "./connection.ts";

export type Ec2 = Services["ec2"];

/** EC2 accepts this many values in one filter. */
export const FILTER_VALUES: number = 200;

/**
 * `once` is for writes and for calls that nothing should wait on. The SDK's own retry would hide a first attempt that
 * took effect behind the answer to the second. `patient` is for paged reads, where one throttled page would lose the rest.
 */
export function connectEc2(runtime: Runtime, manner: "once" | "patient", timeoutMs?: number): Ec2 {
  const attempts = manner === "once" ? 1 : 6;
  return runtime.connect("ec2", (connection) => new EC2Client(clientSettings(connection, attempts, timeoutMs)));
}

/** A page may be short or empty and still not be the last. */
export async function readPages<Answer extends { NextToken?: string }, T>(
  read: (token: string | undefined) => Promise<Answer>,
  extract: (answer: Answer) => T[],
): Promise<T[]> {
  const items: T[] = [];
  let token: string | undefined;
  do {
    const answer = await read(token);
    for (const item of extract(answer)) items.push(item);
    token = answer.NextToken || undefined;
  } while (token);
  return items;
}

export function tagMap(tags: readonly Tag[] | undefined): Record<string, string> {
  return Object.fromEntries((tags ?? []).map((tag) => [tag.Key ?? "", tag.Value ?? ""]));
}
