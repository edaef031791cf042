import pMap from "p-map";
import type { Revision, StackEvent } from "../../api/model.ts";
import { hasStatus, unlessMissing } from "../../client/errors.ts";
import { collect } from "../../client/requests.ts";
import { keyOf } from "../../client/waiting.ts";
import { groupBy } from "../../lib/collections.ts";
import type { Kind } from "../../spec/index.ts";
import { type Context, PARALLELISM, type Target } from "../context.ts";
import { CliError } from "../errors.ts";
import { announcesRevision, historyEntries, historyLines } from "../format/history.ts";
import { withTarget } from "../lookup.ts";

const MAX_PAGE_SIZE = 1000;

interface Options {
  limit: number;
  revisions?: boolean;
  kind?: Kind;
}

export function history(context: Context, name: string | undefined, options: Options): Promise<number> {
  if (name !== undefined)
    return withTarget(context, name, options, (target) => historyOfOne(context, target, options)).catch(
      (error: unknown) => {
        if (hasStatus(error, 404))
          context.terminal.tell(["`spotkeeper history` with no name shows deleted resources too."]);
        throw error;
      },
    );
  if (options.revisions || options.kind) throw new CliError("--revisions and --kind go with a name.");
  return historyOfAll(context, options.limit);
}

async function historyOfOne({ client, terminal }: Context, target: Target, options: Options): Promise<number> {
  const { limit, revisions: everyChange = false } = options;
  const collection = client.of(target.kind);
  const newestFirst = { order: "desc", pageSize: Math.min(limit, MAX_PAGE_SIZE) } as const;
  const [events, revisions] = await Promise.all([
    everyChange ? [] : collect(collection.events(target.name, newestFirst), limit),
    collect(collection.revisions(target.name, newestFirst), limit),
  ]);
  const named = <T>(items: T[]): (T & Target)[] => items.map((item) => ({ ...target, ...item }));
  const entries = historyEntries(named(events.reverse()), named(revisions.reverse())).slice(-limit);
  terminal.result({ events, revisions }, historyLines(entries, { names: false, everyChange }));
  if (entries.length === limit) terminal.tell([moreAdvice(limit)]);
  return 0;
}

async function historyOfAll(context: Context, limit: number): Promise<number> {
  const { client, terminal } = context;
  const events = (await collect(client.events({ pageSize: Math.min(limit, MAX_PAGE_SIZE) }), limit))
    .reverse()
    .sort((a, b) => Date.parse(a.at) - Date.parse(b.at));
  const byResource = groupBy(events.filter(announcesRevision), keyOf).values();
  const found = await pMap(byResource, (some) => revisionsBehind(context, some), { concurrency: PARALLELISM });
  const entries = historyEntries(events, found.flat()).filter(({ event }) => event);
  const revisions = entries.flatMap(({ revision }) => revision ?? []);
  terminal.result({ events, revisions }, historyLines(entries, { names: true, everyChange: false }));
  if (events.length === 0) terminal.tell(["There are no recent events."]);
  if (events.length === limit) terminal.tell([moreAdvice(limit)]);
  return 0;
}

/** For one resource's announcements. A deleted resource has no revisions, and a name's next life has others. */
async function revisionsBehind({ client }: Context, events: readonly StackEvent[]): Promise<(Target & Revision)[]> {
  const [{ kind, name }] = events as [StackEvent];
  const newest = client.of(kind).revisions(name, { order: "desc", pageSize: Math.min(events.length, MAX_PAGE_SIZE) });
  const revisions = (await unlessMissing(collect(newest, events.length))) ?? [];
  return revisions.map((revision) => ({ kind, name, ...revision }));
}

function moreAdvice(limit: number): string {
  return `These are the newest ${limit}; a higher --limit shows any earlier ones.`;
}
