import type { ResourceEvent, Revision, StackEvent } from "../../api/model.ts";
import { keyOf } from "../../client/waiting.ts";
import { count } from "../../lib/words.ts";
import type { Target } from "../context.ts";
import type { Line } from "../terminal.ts";
import { changeLines } from "./changes.ts";
import { reasonSpan } from "./resource.ts";
import { omittedLines } from "./stack.ts";
import { table } from "./text.ts";

const MAX_DETAIL_LINES = 3;
const INDENT = "    ";

/** An event, with the revision that it announces, if any. A revision outlives its event, and is then alone. */
export interface HistoryEntry extends Target {
  at: string;
  event?: ResourceEvent;
  revision?: Revision;
}

export function announcesRevision({ reason }: ResourceEvent): boolean {
  return reason === "Submitted" || reason === "Imported";
}

/** Oldest first, as both lists must be. */
export function historyEntries(
  events: readonly StackEvent[],
  revisions: readonly (Target & Revision)[],
): HistoryEntry[] {
  const idOf = (one: Target & { generation: number }): string => `${keyOf(one)} ${one.generation}`;
  const alone = new Map(revisions.map((revision) => [idOf(revision), revision]));
  // From the newest, since a name that was deleted and used again has the same generation twice.
  const entries = events.toReversed().map((event): HistoryEntry => {
    const revision = announcesRevision(event) ? alone.get(idOf(event)) : undefined;
    if (revision) alone.delete(idOf(event));
    return { kind: event.kind, name: event.name, at: event.at, event, revision };
  });
  const others = [...alone.values()].map((revision) => {
    return { kind: revision.kind, name: revision.name, at: revision.submitted_at, revision };
  });
  return [...others, ...entries.reverse()].sort((a, b) => Date.parse(a.at) - Date.parse(b.at));
}

function messageLines({ message }: Revision): Line[] {
  return (message?.split(/\r?\n/) ?? []).map((line) => `${INDENT}> ${line}`);
}

function fullDetail(revision: Revision): Line[] {
  return [...messageLines(revision), ...changeLines(revision.changes, INDENT), ...omittedLines(revision.omitted)];
}

/** The first revision changes every field, which tells nobody anything. */
function briefDetail(revision: Revision): Line[] {
  const lines = revision.generation === 1 ? messageLines(revision) : fullDetail(revision);
  const more = lines.length - MAX_DETAIL_LINES;
  if (more <= 1) return lines;
  return [...lines.slice(0, MAX_DETAIL_LINES), `${INDENT}... and ${count(more, "more line")}; --revisions shows all`];
}

export function historyLines(
  entries: readonly HistoryEntry[],
  shows: { names: boolean; everyChange: boolean },
): Line[] {
  const rows = entries.map(({ at, event, revision, ...target }) => [
    at,
    ...(shows.names ? [keyOf(target)] : []),
    `generation ${(event ?? revision)?.generation}`,
    event ? reasonSpan(event) : "Revision",
    event?.message ?? `${revision?.cause} by ${revision?.submitted_by}`,
  ]);
  const detail = shows.everyChange ? fullDetail : briefDetail;
  return table(rows).flatMap((line, index) => {
    const revision = entries[index]?.revision;
    return [line, ...(revision ? detail(revision) : [])];
  });
}
