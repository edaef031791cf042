import type { Answer } from "../../client/collection.ts";
import { ApiError, messageOf } from "../../client/errors.ts";
import { keyOf } from "../../client/waiting.ts";
import { count } from "../../lib/words.ts";
import { findRevision } from "../../model/revisions.ts";
import { type Context, requireConsent, type Target } from "../context.ts";
import { planDelete } from "../delete-plan.ts";
import { CliError } from "../errors.ts";
import { type FollowOptions, follow, markEvents, type Result, resultLine } from "../follow.ts";
import { deletePlanLines, leftLines } from "../format/delete-plan.ts";
import { entryLines, impactLines } from "../format/plan.ts";
import { fateOfInstances } from "../format/resource.ts";
import type { Line } from "../terminal.ts";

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

export async function remove(
  context: Context,
  target: Target,
  options: Options & { dryRun?: boolean },
): Promise<number> {
  const collection = context.client.of(target.kind);
  const plan = await planDelete(collection, target.name);
  // The API would refuse too, but only after the question had been asked.
  if (plan.refusal) throw new CliError(plan.refusal);
  if (options.dryRun) {
    context.terminal.result({ ...target, ...plan }, deletePlanLines(target, plan));
    return 0;
  }
  context.terminal.print(deletePlanLines(target, plan));
  await requireConsent(context.terminal, options, `Delete ${keyOf(target)}?`);
  // The ETag makes sure that what was said about the instances still holds.
  const send = (): Promise<Answer> => collection.delete(target.name, { ifMatch: plan.etag });
  const result = await sendAndFollow(context, target, options, send);
  const { stopped: _, ...left } = plan.stays;
  const after =
    result.outcome === "deleted"
      ? leftLines(plan.stays, `It left ${count(left.count, "instance")} running and billed`)
      : [];
  const left_running = left.count > 0 ? left : undefined;
  context.terminal.result({ ...target, ...result, left_running }, [resultLine(target, result), ...after]);
  return result.ok ? 0 : 1;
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
  // An old revision may predate the protection, which holds for a rollback all the same.
  if (target.kind === "instance" && resource.spec.prevent_destroy)
    await collection.plan(target.name, { ...spec, prevent_destroy: true });
  const plan = await collection.plan(target.name, spec);
  context.terminal.print([`Rolling back to generation ${generation}.`, ...entryLines({ ...target, ...plan })]);
  await requireConsent(context.terminal, options, `Roll ${keyOf(target)} back?`);
  const send = (): Promise<Answer> => collection.rollback(target.name, { generation, ifMatch: etag });
  return report(context, target, await sendAndFollow(context, target, options, send));
}

/** A taint needs no plan. But nobody should be asked about one that is sure to be refused. */
function unplanned(error: unknown): Line[] {
  if (!(error instanceof ApiError) || error.problem.errors.some(({ path }) => path === "prevent_destroy")) throw error;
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
