// Sends one write for each entry of a plan, and follows them all.
import pMap from "p-map";
import type { Submission } from "../client/collection.ts";
import { keyOf } from "../client/waiting.ts";
import { type Context, PARALLELISM } from "./context.ts";
import { type FollowOptions, follow, markEvents, type Result } from "./follow.ts";
import { hasEffect, type PlanEntry } from "./format/plan.ts";

export type Applied = PlanEntry &
  Omit<Result, "outcome"> & { outcome: Result["outcome"] | "error" | "skipped"; changed: boolean };

/** One refusal must not hide what became of the others, so it is given as text. */
export type Sent = Submission | string;

export function unsent(entry: PlanEntry, outcome: "error" | "skipped", message: string): Applied {
  return { ...entry, changed: false, outcome, ok: false, message, resource: null };
}

export async function sendAll(
  context: Context,
  entries: readonly PlanEntry[],
  send: (entry: PlanEntry, index: number) => Promise<Sent>,
  options: FollowOptions,
): Promise<Applied[]> {
  const cursors = await markEvents(context, entries, options.wait);
  const answers = await pMap(entries, send, { concurrency: PARALLELISM });
  const accepted = answers.flatMap((each) => (typeof each === "string" ? [] : [each.resource]));
  const results = await follow(context, accepted, cursors, options);
  const resultOf = new Map(accepted.map((resource, index) => [keyOf(resource), results[index]]));
  return entries.map((entry, index) => toApplied(entry, answers[index], resultOf.get(keyOf(entry))));
}

function toApplied(entry: PlanEntry, answer: Sent | undefined, result: Result | undefined): Applied {
  if (typeof answer !== "object" || !result) return unsent(entry, "error", `${answer}`);
  const { changed } = answer;
  const lead = entry.action === "none" && hasEffect(entry) ? "only its set changed" : "nothing changed";
  return { ...entry, changed, ...result, message: changed ? result.message : `${lead}; ${result.message}` };
}
