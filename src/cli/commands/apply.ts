import { hasStatus, messageOf } from "../../client/errors.ts";
import { formatFault } from "../../files/fault.ts";
import { type Context, mustAsk, requireConsent } from "../context.ts";
import { type FollowOptions, resultLine } from "../follow.ts";
import { hasEffect, type PlanEntry, planLines, someKeys, summarise } from "../format/plan.ts";
import { type Applied, type Sent, sendAll, unsent } from "../send-all.ts";
import { prune, timeLeft } from "../sets/prune.ts";
import { styled } from "../terminal.ts";
import { type Planned, type PlanOptions, planAll, refusalFaults } from "./plan.ts";

type ApplyOptions = PlanOptions & FollowOptions & { yes?: boolean };

async function submit({ client }: Context, { document, entry }: Planned, options: ApplyOptions): Promise<Sent> {
  const { set, fromSet, message } = options;
  const { kind, name, etag, images } = entry;
  try {
    // Sent even when the plan is empty: the API alone knows whether it has this spec already.
    return await client.of(kind).put(name, document.spec, { ifMatch: etag, images, set, fromSet, message });
  } catch (error) {
    if (hasStatus(error, 412)) return "not applied: it was changed after this plan was made; run apply again";
    const faults = refusalFaults(document, error);
    return faults ? `not applied: ${faults.map(formatFault).join("; ")}` : `not confirmed: ${messageOf(error)}`;
  }
}

function leftAlone(member: PlanEntry): Applied {
  return { ...unsent(member, "skipped", "has no file, and is left as it is; --prune deletes it"), ok: true };
}

export async function apply(context: Context, paths: string[], options: ApplyOptions): Promise<number> {
  const { terminal } = context;
  const { planned, unfiled, entries } = await planAll(context, paths, options);
  if (!terminal.json || mustAsk(terminal, options)) terminal.print([...planLines(entries), ""]);
  if (entries.some(hasEffect)) await requireConsent(terminal, options, `Apply (${summarise(entries)})?`);

  const startedAt = Date.now();
  const send = (_: PlanEntry, index: number): Promise<Sent> => submit(context, planned[index] as Planned, options);
  const applied = await sendAll(context, entries.slice(0, planned.length), send, options);
  const others =
    options.prune && options.set !== undefined
      ? await prune(context, options.set, unfiled, applied, timeLeft(options, startedAt))
      : unfiled.map(leftAlone);

  const results = [...applied, ...others];
  terminal.result(
    results,
    results.map((entry) => resultLine(entry, entry)),
  );
  // Among many results, the few that matter have scrolled away.
  const unwell = results.filter(({ ok }) => !ok);
  if (unwell.length > 0 && results.length > 1 && !terminal.json)
    terminal.tell([[styled("red", `${unwell.length} of ${results.length} did not succeed: ${someKeys(unwell)}.`)]]);
  return unwell.length === 0 ? 0 : 1;
}
