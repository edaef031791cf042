import type { Resource } from "../../api/model.ts";
import { messageOf } from "../../client/errors.ts";
import { collect } from "../../client/requests.ts";
import { keyOf } from "../../client/waiting.ts";
import { type Context, requireConsent, type Target } from "../context.ts";
import { type FollowOptions, follow, markEvents, type Result, resultLine } from "../follow.ts";
import { acceptedResult, refusedResult, type ScaleResult, singleInstanceResult, stopResult } from "../format/scale.ts";
import { heading, table } from "../format/text.ts";
import { withTarget } from "../lookup.ts";
import { fleetName, readScaleArguments, type ScaleArguments, type ScaleFlags } from "../scale-arguments.ts";
import type { Line } from "../terminal.ts";

type Options = ScaleFlags & FollowOptions & { yes?: boolean };
type Entry = Target & ScaleResult;

export async function scale(context: Context, words: readonly string[], options: Options): Promise<number> {
  const asked = readScaleArguments(words, options);
  const entries =
    asked.name === undefined
      ? await scaleEvery(context, asked, options)
      : [await withTarget(context, asked.name, {}, (target) => scaleOne(context, target, asked, options))];
  const results = entries.filter(({ kind }) => kind === "fleet").map((entry) => resultLine(entry, entry));
  const none = asked.units === undefined ? "No fleet has an override." : "No fleet is managed.";
  context.terminal.result(options.all ? entries : entries[0], [
    ...(results.length > 0 ? results : [none]),
    ...billingLines(entries),
  ]);
  return entries.every(({ ok }) => ok) ? 0 : 1;
}

async function scaleOne(
  context: Context,
  target: Target,
  { units, duration }: ScaleArguments,
  options: Options,
): Promise<Entry> {
  const { fleets } = context.client;
  const name = fleetName(target);
  const cursors = await markEvents(context, [target], options.wait);
  const { resource } = await (units === undefined ? fleets.clearScale(name) : fleets.scale(name, units, { duration }));
  const [result] = await follow(context, [resource], cursors, options);
  return { ...target, ...acceptedResult(resource, result as Result, units) };
}

async function scaleEvery(context: Context, { units, duration }: ScaleArguments, options: Options): Promise<Entry[]> {
  const { client, terminal } = context;
  if (units) await requireConsent(terminal, options, `Set the capacity of every fleet to ${units}?`);
  const answers = await (units === undefined ? client.clearAllScales() : client.scaleAll(units, { duration }));
  // Said at once, since the wait for the others may be long.
  for (const { name, error } of answers)
    if (error !== undefined && options.wait) terminal.warn(`fleet/${name} is not scaled: ${messageOf(error)}`);

  const accepted = answers.flatMap(({ resource, error }) => (resource && error === undefined ? [resource] : []));
  const results = await follow(context, accepted, new Map(), options);
  const resultOf = new Map(accepted.map(({ name }, index) => [name, results[index]]));
  const fleets = answers.map((answer): Entry => {
    const [target, result] = [{ kind: "fleet", name: answer.name } as const, resultOf.get(answer.name)];
    if (!result || !answer.resource) return { ...target, ...refusedResult(answer, units) };
    const judged = units === 0 ? stopResult(answer.resource, result) : acceptedResult(answer.resource, result, units);
    return { ...target, ...judged };
  });
  return units === 0 ? [...fleets, ...(await beyondFleets(context))] : fleets;
}

/** What else bills. The fleets are scaled by now, so a failed read must not hide what became of them. */
async function beyondFleets({ client, terminal }: Context): Promise<Entry[]> {
  const unread =
    (what: string) =>
    (error: unknown): never[] => {
      terminal.warn(`Could not list the ${what}, which go on billing: ${messageOf(error)}`);
      return [];
    };
  const onUnreadable = (name: string): void => terminal.warn(`instance/${name} cannot be read, and may go on billing.`);
  const [instances, orphans] = await Promise.all([
    collect(client.instances.list({ onUnreadable })).catch(unread("single instances")),
    client.status().then((status) => status.orphans, unread("orphans")),
  ]);
  for (const { id } of orphans) terminal.warn(`${id} is an orphan: it is in no record, and goes on billing.`);
  return instances.flatMap((resource: Resource) => {
    const result = singleInstanceResult(resource);
    return result ? [{ kind: resource.kind, name: resource.name, ...result }] : [];
  });
}

function billingLines(entries: readonly Entry[]): Line[] {
  const rows = entries.flatMap((entry) => entry.still_billing.map((what) => [keyOf(entry), what]));
  return rows.length === 0 ? [] : ["", heading("Still running and billing:"), ...table(rows, "  ")];
}
