// A plan as a pull request's comment. Outside code blocks stand only our own words and validated names, so nothing
// that a user or AWS wrote can become markup, a link or a mention.
import type { Change } from "../../api/model.ts";
import { placeText } from "../../api/plan-text.ts";
import { keyOf } from "../../client/waiting.ts";
import { firstWithin, sum } from "../../lib/collections.ts";
import { count } from "../../lib/words.ts";
import { CliError, failureLines, failureOf } from "../errors.ts";
import { type Line, textOf } from "../terminal.ts";
import { changeLines } from "./changes.ts";
import { actionSpan, detailLines, differs, type PlanEntry, summarise } from "./plan.ts";

/** GitHub takes 65,536 characters. This leaves a workflow room for words of its own. */
export const MAX_COMMENT_BYTES = 60_000;
/** The summary, the place and the notice of a cut. */
const FRAME_BYTES = 1000;
/** Before a section gets less than this, later ones are left out. */
const MIN_SECTION_BYTES = 600;
const CUT_LINE_BYTES = 40;

/** What can do most harm comes first, and is the last to be cut. */
const GRAVITY: readonly PlanEntry["action"][] = ["delete", "replace", "update", "create", "none"];

interface Section {
  title: string;
  changes: string[];
  /** Warnings, notes and cost. They are kept in preference to the changes. */
  details: string[];
}

export function planMarkdown(entries: readonly PlanEntry[]): string[] {
  const warnings = entries.flatMap((entry) => entry.warnings ?? []).length;
  const summary = `**Plan: ${summarise(entries)}.**${warnings > 0 ? ` See the ${count(warnings, "warning")} below.` : ""}`;
  const sections = entries
    .filter((entry) => differs(entry) || entry.notes.length > 0)
    .toSorted(
      (a, b) => GRAVITY.indexOf(a.action) - GRAVITY.indexOf(b.action) || Number(differs(b)) - Number(differs(a)),
    )
    .map((entry) => ({
      title: `#### \`${keyOf(entry)}\`: ${textOf(actionSpan(entry))}`,
      changes: changeLines(entry.changes.toSorted(forcingFirst), "").map(plain),
      details: detailLines(entry).map(plain),
    }));
  const place = entries[0]?.place;
  return comment([summary, ...(place ? blockOf([plain(`In ${placeText(place)}.`)]) : [])], sections);
}

function forcingFirst(a: Change, b: Change): number {
  return Number(b.forces_replacement) - Number(a.forces_replacement);
}

/** So that a comment never goes on showing the plan of an earlier commit. */
export function failureMarkdown(error: unknown): string[] {
  // Only our own errors are published. API Gateway explains a bad signature by quoting the session token.
  const failure = failureOf(error instanceof CliError ? error : new CliError("The cause is in the command's log."));
  const lines = failureLines(failure).map((line) => `  ${plain(line)}`);
  return comment(
    ["**The plan failed.**"],
    [{ title: "#### Why", changes: lines.slice(0, -1), details: lines.slice(-1) }],
  );
}

/** Line breaks and other control characters become escapes, so one line stays one line. */
function plain(line: Line): string {
  return [line].flat().map(textOf).join("");
}

function bytesOf(lines: readonly string[]): number {
  return sum(lines.map((line) => Buffer.byteLength(line) + 1));
}

function comment(lead: readonly string[], sections: readonly Section[]): string[] {
  const room = MAX_COMMENT_BYTES - FRAME_BYTES;
  const sizes = sections.map((section) => bytesOf(sectionLines(section)));
  const share = Math.max(MIN_SECTION_BYTES, fairShare(sizes, room));
  const fitted = sections.map((one, at) => sectionLines((sizes[at] ?? 0) > share ? cutTo(one, share) : one));
  const shown = firstWithin(fitted, room, bytesOf);
  const missing = sections.length - shown.length;
  const notice = `> **This was cut to fit a comment${missing > 0 ? `, and leaves out ${count(missing, "resource")}` : ""}.** Run \`spotkeeper plan\` without \`--format\` to see all of it.`;
  return [...lead, ...(sum(sizes) > room ? ["", notice] : []), ...shown.flat()];
}

/** The most that any one may take, once the smaller ones have all that they need. */
function fairShare(sizes: readonly number[], room: number): number {
  let left = room;
  for (const [at, size] of sizes.toSorted((a, b) => a - b).entries()) {
    const share = Math.floor(left / (sizes.length - at));
    if (size > share) return share;
    left -= size;
  }
  return room;
}

function cutTo({ title, changes, details }: Section, bytes: number): Section {
  const fence = fenceFor([...changes, ...details]);
  const room = bytes - bytesOf(["", title, "", `${fence}diff`, fence]) - CUT_LINE_BYTES;
  const kept = firstWithin([...details, ...changes], room, (line) => bytesOf([line]));
  const left = `  ... ${count(details.length + changes.length - kept.length, "more line")} not shown`;
  return { title, changes: kept.slice(details.length), details: [...kept.slice(0, details.length), left] };
}

/** Longer than any run of backticks inside, so that none can end the block. */
function fenceFor(lines: readonly string[]): string {
  const runs = lines.flatMap((line) => line.match(/`+/g) ?? []);
  return "`".repeat(runs.reduce((most, run) => Math.max(most, run.length + 1), 3));
}

function blockOf(lines: readonly string[]): string[] {
  const fence = fenceFor(lines);
  return ["", `${fence}diff`, ...lines, fence];
}

function sectionLines({ title, changes, details }: Section): string[] {
  return ["", title, ...blockOf([...changes, ...details])];
}
