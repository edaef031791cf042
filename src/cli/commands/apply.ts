import pMap from "p-map";
import type { Submission } from "../../client/collection.ts";
import { hasStatus, messageOf } from "../../client/errors.ts";
import { keyOf } from "../../client/waiting.ts";
import { formatFault } from "../../files/fault.ts";
import { type Context, mustAsk, PARALLELISM, requireConsent } from "../context.ts";
import { type FollowOptions, follow, markEvents, type Result, resultLine } from "../follow.ts";
import { type PlanEntry, planLines, summarise } from "../format/plan.ts";
import type { VariableOptions } from "../options.ts";
import { type Planned, planFiles, refusalFaults } from "./plan.ts";

type ApplyEntry = PlanEntry & Omit<Result, "outcome"> & { outcome: Result["outcome"] | "error"; changed: boolean };

/** One refusal must not hide what became of the others, so it is returned as text. */
async function submit({ client }: Context, { document, entry }: Planned): Promise<Submission | string> {
  try {
    // Sent even when the plan is empty: the API alone knows whether it has this spec already.
    return await client.of(entry.kind).put(entry.name, document.spec, { ifMatch: entry.etag });
  } catch (error) {
    if (hasStatus(error, 412)) return "not applied: it was changed after this plan was made; run apply again";
    const faults = refusalFaults(document, error);
    return faults ? `not applied: ${faults.map(formatFault).join("; ")}` : `not confirmed: ${messageOf(error)}`;
  }
}

function toEntry(
  entry: PlanEntry,
  submission: Submission | string | undefined,
  result: Result | undefined,
): ApplyEntry {
  if (typeof submission !== "object" || !result) {
    return { ...entry, changed: false, outcome: "error", ok: false, message: `${submission}`, resource: null };
  }
  const { changed } = submission;
  return { ...entry, changed, ...result, message: changed ? result.message : `nothing changed; ${result.message}` };
}

export async function apply(
  context: Context,
  paths: string[],
  options: FollowOptions & VariableOptions & { yes?: boolean },
): Promise<number> {
  const { terminal } = context;
  const planned = await planFiles(context, paths, options);
  const entries = planned.map(({ entry }) => entry);
  if (!terminal.json || mustAsk(terminal, options)) terminal.print([...planLines(entries), ""]);
  if (entries.some(({ action }) => action !== "none")) {
    await requireConsent(terminal, options, `Apply (${summarise(entries)})?`);
  }

  const cursors = await markEvents(context, entries, options.wait);
  const submissions = await pMap(planned, (each) => submit(context, each), { concurrency: PARALLELISM });
  const accepted = submissions.flatMap((each) => (typeof each === "string" ? [] : [each.resource]));
  const results = await follow(context, accepted, cursors, options);
  const resultOf = new Map(accepted.map((resource, index) => [keyOf(resource), results[index]]));

  const applied = entries.map((entry, index) => toEntry(entry, submissions[index], resultOf.get(keyOf(entry))));
  terminal.result(
    applied,
    applied.map((entry) => resultLine(entry, entry)),
  );
  return applied.every(({ ok }) => ok) ? 0 : 1;
}
