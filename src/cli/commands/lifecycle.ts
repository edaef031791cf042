import type { Resource } from "../../api/model.ts";
import type { Answer } from "../../client/collection.ts";
import { ApiError, messageOf } from "../../client/errors.ts";
import { keyOf } from "../../client/waiting.ts";
import { chunks } from "../../lib/collections.ts";
import { count } from "../../lib/words.ts";
import { findRevision } from "../../model/revisions.ts";
import { type Context, requireConsent, type Target } from "../context.ts";
import { CliError } from "../errors.ts";
import { type FollowOptions, follow, markEvents, type Result, resultLine } from "../follow.ts";
import { entryLines, impactLines } from "../format/plan.ts";
import { capacityOf, fateOfInstances, whyNotDrained } from "../format/resource.ts";
import type { Line } from "../terminal.ts";

const IDS_PER_LINE = 5;

type Options = FollowOptions & { yes?: boolean };

function report({ terminal }: Context, target: Target, result: Result): number {
  terminal.result({ ...target, ...result }, [resultLine(target, result)]);
  return result.ok ? 0 : 1;
}

async function sendAndFollow(
  context: Context,
  target: Target,
  options: FollowOptions,
  send: () => Promise<Answer>,
): Promise<Result> {
  const cursors = await markEvents(context, [target], options.wait);
  const [result] = await follow(context, [(await send()).resource], cursors, options);
  return result as Result;
}

export async function remove(context: Context, target: Target, options: Options): Promise<number> {
  const collection = context.client.of(target.kind);
  const { resource, etag } = await collection.get(target.name);
  // The API would refuse too, but only after the question had been asked.
  if (resource.spec.prevent_destroy) {
    throw new CliError(
      `${keyOf(target)} has prevent_destroy, so it is not deleted. First apply its spec without that field.`,
    );
  }
  const left = resource.status.left_on_delete;
  const running = resource.status.id ? ` (${resource.status.id}, capacity ${capacityOf(resource)})` : "";
  context.terminal.print([
    `Deleting ${keyOf(target)}${running} ${fateOfInstances(resource)}.`,
    ...[whyNotDrained(resource) ?? []].flat(),
    ...leftLines(left, "It will leave"),
  ]);
  await requireConsent(context.terminal, options, `Delete ${keyOf(target)}?`);
  // The ETag makes sure that what was said about the instances still holds.
  const result = await sendAndFollow(context, target, options, () => collection.delete(target.name, { ifMatch: etag }));
  const after = result.outcome === "deleted" ? leftLines(left, "It left") : [];
  context.terminal.result({ ...target, ...result, left_running: left }, [resultLine(target, result), ...after]);
  return result.ok ? 0 : 1;
}

function leftLines(left: Resource["status"]["left_on_delete"], lead: string): Line[] {
  if (!left) return [];
  const unlisted = left.count - left.instance_ids.length;
  return [
    `${lead} ${count(left.count, "instance")} running and billed, from ${left.fleet_ids.join(", ")}:`,
    ...chunks(left.instance_ids, IDS_PER_LINE).map((ids) => `  ${ids.join(" ")}`),
    ...(unlisted > 0 ? [`  and ${unlisted} more`] : []),
  ];
}

/** By default, the newest revision with another spec than today's that is not known to have failed, as in the API. */
export async function rollback(context: Context, target: Target, options: Options & { to?: number }): Promise<number> {
  const collection = context.client.of(target.kind);
  // Read first, so that the ETag covers both the choice of revision and its plan.
  const { resource, etag } = await collection.get(target.name);
  const revisions = collection.revisions(target.name, { order: "desc" });
  const refuse = (why: string): CliError => new CliError(why);
  const proven = resource.status.last_good_generation;
  const { generation, spec } = await findRevision(keyOf(target), revisions, options.to, refuse, proven);
  const plan = await collection.plan(target.name, spec);
  context.terminal.print([`Rolling back to generation ${generation}.`, ...entryLines({ ...target, ...plan })]);
  await requireConsent(context.terminal, options, `Roll ${keyOf(target)} back?`);
  const send = (): Promise<Answer> => collection.rollback(target.name, { generation, ifMatch: etag });
  return report(context, target, await sendAndFollow(context, target, options, send));
}

/** A taint needs no plan: whether it is allowed is for its own route to say. */
function unplanned(error: unknown): Line[] {
  if (!(error instanceof ApiError)) throw error;
  return [`  note: Could not plan it, so the volumes that are lost are not listed. ${messageOf(error)}`];
}

export async function taint(context: Context, target: Target, options: Options): Promise<number> {
  const collection = context.client.of(target.kind);
  const { resource } = await collection.get(target.name);
  const impact = await collection.plan(target.name, resource.spec, { taint: true }).then(impactLines, unplanned);
  context.terminal.print([`Replacing ${keyOf(target)}. Retiring the old one ${fateOfInstances(resource)}.`, ...impact]);
  await requireConsent(context.terminal, options, `Replace ${keyOf(target)}?`);
  return report(context, target, await sendAndFollow(context, target, options, () => collection.taint(target.name)));
}

export async function reconcile(context: Context, target: Target): Promise<number> {
  const { resource } = await context.client.of(target.kind).reconcile(target.name);
  const message = `is being compared with EC2; \`spotkeeper history ${keyOf(target)}\` shows what is found`;
  return report(context, target, { outcome: "submitted", ok: true, message, resource });
}
