import { capacityFacts, isPlain, sourceText } from "../../api/capacity-text.ts";
import { figuresOf, type PlanFacts, placeText, plainNotesOf, rangeText } from "../../api/plan-text.ts";
import { keyOf } from "../../client/waiting.ts";
import { count, firstFew } from "../../lib/words.ts";
import type { Target } from "../context.ts";
import { type Line, type Span, styled } from "../terminal.ts";
import { changeLines } from "./changes.ts";
import { omittedLines } from "./stack.ts";
import { dollars, hourly } from "./text.ts";

type Shown = Target & PlanFacts & { file?: string | null };

/** `file` is null for a member of the set that has none. */
export type PlanEntry = Shown & { file: string | null };

const MAX_NAMED = 10;

const ACTIONS: Readonly<Record<Shown["action"], Span>> = {
  none: styled("dim", "no changes"),
  create: styled("green", "create"),
  update: styled("yellow", "update in place"),
  replace: styled("red", "replace"),
  delete: styled("red", "delete"),
};

function costLine({ action, cost: { from, to } }: Shown): string {
  const note = to.note ? ` (${to.note})` : "";
  const isOneFigure = action === "create" ? from.hourly_usd === 0 : action === "none" && hourly(from) === hourly(to);
  if (isOneFigure) return `${hourly(to)}${note}`;
  if (from.hourly_usd === null || to.hourly_usd === null) return `${hourly(from)} -> ${hourly(to)}${note}`;
  const move = to.hourly_usd - from.hourly_usd;
  if (hourly(from) === hourly(to)) return `${hourly(to)}, unchanged${note}`;
  return `${hourly(from)} -> ${hourly(to)}, ${move > 0 ? "+" : "-"}${dollars(Math.abs(move))}/h${note}`;
}

function capacityLines({ capacity }: PlanFacts): Line[] {
  if (!capacity || isPlain(capacity)) return [];
  const facts = capacityFacts(capacity).map(({ label, text }) => `  ${label}: ${text}`);
  return [`  capacity: ${capacity.wanted}, ${sourceText(capacity.source)}`, ...facts];
}

/** What a change takes, and what to know before agreeing to it. */
export function impactLines(plan: PlanFacts): Line[] {
  return [
    ...capacityLines(plan),
    ...figuresOf(plan).map(({ label, text }) => `  ${label}: ${text}`),
    ...(plan.warnings ?? []).map(({ message }) => ["  ", styled("yellow", "warning:"), ` ${message}`]),
    ...plainNotesOf(plan).map((note) => `  note: ${note}`),
  ];
}

function movesSet({ set }: Shown): boolean {
  return set !== undefined && set.from !== set.to;
}

/** Applying it would change something. */
export function hasEffect(entry: Shown): boolean {
  return entry.action !== "none" || Boolean(entry.supersedes) || movesSet(entry);
}

/** The stack is not as the files say, even if this apply would leave it so. */
export function differs(entry: PlanEntry): boolean {
  return hasEffect(entry) || entry.file === null;
}

export function actionSpan(entry: Shown): Span {
  if (entry.action !== "none") return ACTIONS[entry.action];
  if (entry.file === null) return styled("yellow", "has no file");
  if (entry.supersedes) return styled("yellow", `takes the last ${entry.supersedes} back`);
  return movesSet(entry) ? styled("yellow", "only its set changes") : ACTIONS.none;
}

function setLines(entry: Shown): Line[] {
  if (!entry.set || !movesSet(entry)) return [];
  const { from, to } = entry.set;
  return [`  set: ${[from && `leaves ${from}`, to && `joins ${to}`].filter(Boolean).join(", ")}`];
}

/** All that follows an entry's changes. */
export function detailLines(entry: Shown): Line[] {
  const range = rangeText(entry, hourly);
  const costs = [`  cost: ${costLine(entry)}`, ...(range ? [`  cost range: ${range}`] : [])];
  return [...omittedLines(entry.omitted), ...setLines(entry), ...impactLines(entry), ...costs];
}

export function entryLines(entry: Shown): Line[] {
  const title = [styled("bold", keyOf(entry)), ": ", actionSpan(entry)];
  return [title, ...changeLines(entry.changes), ...detailLines(entry), ""];
}

export function summarise(entries: readonly PlanEntry[]): string {
  const total = (action: PlanEntry["action"]): number => entries.filter((entry) => entry.action === action).length;
  const idle = entries.filter(({ action, supersedes }) => action === "none" && !supersedes);
  const some = (amount: number, what: string): string[] => (amount > 0 ? [`${amount} ${what}`] : []);
  return [
    `${total("create")} to create, ${total("update")} to update, ${total("replace")} to replace`,
    ...some(total("delete"), "to delete"),
    ...some(total("none") - idle.length, "to take back"),
    ...some(idle.filter(movesSet).length, "to change set"),
    `${entries.filter((entry) => !differs(entry)).length} unchanged`,
    ...some(idle.filter(({ file }) => file === null).length, "with no file"),
  ].join(", ");
}

export function someKeys(targets: readonly Target[]): string {
  return firstFew(targets.map(keyOf), MAX_NAMED);
}

export function planLines(entries: readonly PlanEntry[]): Line[] {
  const warnings = entries.flatMap((entry) => entry.warnings ?? []).length;
  // In a long plan the warnings themselves have scrolled away.
  const whose = entries.length > 1 ? `, for ${someKeys(entries.filter((entry) => entry.warnings?.length))}` : "";
  const reminder = warnings > 0 ? [[styled("yellow", `See the ${count(warnings, "warning")} above${whose}.`)]] : [];
  const place = entries[0]?.place ? [`In ${placeText(entries[0].place)}.`] : [];
  return [...entries.flatMap(entryLines), ...place, `Plan: ${summarise(entries)}.`, ...reminder];
}
