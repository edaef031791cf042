import type { Resource } from "../../api/model.ts";
import { ApiError, messageOf } from "../../client/errors.ts";
import { keyOf } from "../../client/waiting.ts";
import type { Context } from "../context.ts";
import type { FollowOptions } from "../follow.ts";
import type { PlanEntry } from "../format/plan.ts";
import { type Applied, type Sent, sendAll, unsent } from "../send-all.ts";
import { awaitReadiness } from "./readiness.ts";

/**
 * Deletes the members that have no file, or none of them. Nothing says which resource takes over from which, and the
 * one that does may have been made by an earlier run, so every one that has a file must be ready.
 */
export async function prune(
  context: Context,
  set: string,
  members: readonly PlanEntry[],
  applied: readonly Applied[],
  options: FollowOptions,
): Promise<Applied[]> {
  if (members.length === 0) return [];
  const startedAt = Date.now();
  const obstacle = await obstacleIn(context, applied, options);
  if (obstacle) return members.map((member) => unsent(member, "skipped", `not pruned: ${obstacle}`));
  return sendAll(context, members, (member) => remove(context, set, member), timeLeft(options, startedAt));
}

export function timeLeft(options: FollowOptions, startedAt: number): FollowOptions {
  const { timeout } = options;
  return timeout === undefined
    ? options
    : { ...options, timeout: Math.max(0, timeout - (Date.now() - startedAt) / 1000) };
}

async function obstacleIn(
  context: Context,
  applied: readonly Applied[],
  { wait, timeout = Number.POSITIVE_INFINITY }: FollowOptions,
): Promise<string | undefined> {
  const failed = applied.find(({ ok, resource }) => !ok || !resource);
  if (failed) return `the apply of ${keyOf(failed)} did not end well.`;
  const resources = applied.flatMap(({ resource }): Resource[] => (resource ? [resource] : []));
  return awaitReadiness(context, resources, wait ? timeout * 1000 : 0);
}

/** The API checks the set and the ETag in the write that stores the delete. */
async function remove({ client }: Context, set: string, { kind, name, etag }: PlanEntry): Promise<Sent> {
  try {
    return { ...(await client.of(kind).delete(name, { set, ifMatch: etag ?? undefined })), changed: true };
  } catch (error) {
    const status = error instanceof ApiError ? error.status : undefined;
    if (status === 412) return "not pruned: it was changed after this plan was made; run apply again";
    return `${status !== undefined && status < 500 ? "not pruned" : "not confirmed"}: ${messageOf(error)}`;
  }
}
