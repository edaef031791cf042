import { capacityFacts, isPlain, sourceText } from "../../api/capacity-text.ts";
import type { Change, Plan } from "../../api/model.ts";
import { figuresOf, placeText, plainNotesOf, rangeText } from "../../api/plan-text.ts";
import { keyOf } from "../../client/waiting.ts";
import { count } from "../../lib/words.ts";
import type { Target } from "../context.ts";
import { type Line, type Span, styled } from "../terminal.ts";
import { omittedLines } from "./stack.ts";
import { dollars, hourly } from "./text.ts";

export type PlanEntry = Target & Plan & { file: string };

const MAX_INLINE_LENGTH = 100;

const ACTIONS: Readonly<Record<Plan["action"], Span>> = {
  none: styled("dim", "no changes"),
  create: styled("green", "create"),
  update: styled("yellow", "update in place"),
  replace: styled("red", "replace"),
};

/** A value too long for one line is taken apart, so that nothing is cut off. */
function leaves(path: string, value: unknown): [path: string, text: string][] {
  const text = JSON.stringify(value);
  if (typeof value !== "object" || value === null || text.length <= MAX_INLINE_LENGTH) return [[path, text]];
  return Object.entries(value).flatMap(([key, inner]) =>
    leaves(Array.isArray(value) ? `${path}[${key}]` : `${path}.${key}`, inner),
  );
}

export function changeLines({ path, from, to, forces_replacement }: Change, indent = "  "): Line[] {
  const forces = forces_replacement ? [styled("red", "  (forces replacement)")] : [];
  if (from != null && to != null) {
    return [[indent, styled("yellow", "~ "), `${path}: ${JSON.stringify(from)} -> ${JSON.stringify(to)}`, ...forces]];
  }
  const mark = to == null ? styled("red", "- ") : styled("green", "+ ");
  return leaves(path, to ?? from ?? null).map(([at, text]) => [indent, mark, `${at}: ${text}`, ...forces]);
}

function costLine({ action, cost: { from, to } }: Plan): string {
  const note = to.note ? ` (${to.note})` : "";
  const isOneFigure = action === "create" ? from.hourly_usd === 0 : action === "none" && hourly(from) === hourly(to);
  if (isOneFigure) return `${hourly(to)}${note}`;
  if (from.hourly_usd === null || to.hourly_usd === null) return `${hourly(from)} -> ${hourly(to)}${note}`;
  const move = to.hourly_usd - from.hourly_usd;
  if (hourly(from) === hourly(to)) return `${hourly(to)}, unchanged${note}`;
  return `${hourly(from)} -> ${hourly(to)}, ${move > 0 ? "+" : "-"}${dollars(Math.abs(move))}/h${note}`;
}

function capacityLines({ capacity }: Plan): Line[] {
  if (!capacity || isPlain(capacity)) return [];
  const facts = capacityFacts(capacity).map(({ label, text }) => `  ${label}: ${text}`);
  return [`  capacity: ${capacity.wanted}, ${sourceText(capacity.source)}`, ...facts];
}

/** What a change takes, and what to know before agreeing to it. */
export function impactLines(plan: Plan): Line[] {
  return [
    ...capacityLines(plan),
    ...figuresOf(plan).map(({ label, text }) => `  ${label}: ${text}`),
    ...(plan.warnings ?? []).map(({ message }) => ["  ", styled("yellow", "warning:"), ` ${message}`]),
    ...plainNotesOf(plan).map((note) => `  note: ${note}`),
  ];
}

export function entryLines(entry: Target & Plan): Line[] {
  const title = [styled("bold", keyOf(entry)), ": ", ACTIONS[entry.action]];
  const changes = entry.changes.flatMap((change) => changeLines(change));
  const range = rangeText(entry, hourly);
  const costs = [`  cost: ${costLine(entry)}`, ...(range ? [`  cost range: ${range}`] : [])];
  return [title, ...changes, ...omittedLines(entry.omitted), ...impactLines(entry), ...costs, ""];
}

export function summarise(entries: readonly Plan[]): string {
  const total = (action: Plan["action"]): number => entries.filter((entry) => entry.action === action).length;
  return `${total("create")} to create, ${total("update")} to update, ${total("replace")} to replace, ${total("none")} unchanged`;
}

export function planLines(entries: readonly PlanEntry[]): Line[] {
  const warnings = entries.flatMap((entry) => entry.warnings ?? []).length;
  // In a long plan the warnings themselves have scrolled away.
  const reminder = warnings > 0 ? [[styled("yellow", `See the ${count(warnings, "warning")} above.`)]] : [];
  const place = entries[0]?.place ? [`In ${placeText(entries[0].place)}.`] : [];
  return [...entries.flatMap(entryLines), ...place, `Plan: ${summarise(entries)}.`, ...reminder];
}
