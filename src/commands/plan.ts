import type { Plan } from "../api/model.ts";
import { estimateCost, instanceTypesOf, priceCeilings } from "../cost/estimate.ts";
import type { PriceBook } from "../cost/price-book.ts";
import { distinct } from "../lib/collections.ts";
import { overlookedEdits } from "../reconcile/decide.ts";
import { terminatesInstances } from "../reconcile/slot.ts";
import type { Spec } from "../spec/index.ts";
import { hasSettled, type Ref, type ResourceRecord } from "../store/record.ts";
import { readRecord } from "../store/records.ts";
import type { Ports } from "../workflow/ports.ts";
import { type Assessment, assess, isRetry, type Proposal } from "./assess.ts";
import { etagOf } from "./command.ts";

export async function plan(ports: Ports & { prices: PriceBook }, ref: Ref, proposal: Proposal): Promise<Plan> {
  const record = await readRecord(ports.table, ref);
  const assessment = await assess(ports, record, proposal);
  const { decision, running, isDesired } = assessment;
  const underWay = record !== undefined && isDesired && !hasSettled(record) && !isRetry(record) && !record.paused;

  const prices = await ports.prices.lookUp(
    [running, decision.launch].flatMap((spec) => (spec ? instanceTypesOf(spec) : [])),
  );
  const from = running ? estimateCost(running, prices) : { hourly_usd: 0 };
  const staysDown = !running && (decision.action === "none" || decision.action === "update");
  const to = staysDown || (decision.action === "none" && running) ? from : estimateCost(decision.launch, prices);

  const notes = [
    ...(record ? notesOn(record, assessment, proposal.spec, underWay) : []),
    ...priceCeilings(proposal.spec),
  ];
  // Submitting what is already being applied starts nothing new.
  const { action, changes } = underWay ? { action: "none" as const, changes: [] } : decision;
  return { action, changes, notes, cost: { from, to }, etag: record ? etagOf(record) : null };
}

function notesOn(
  record: ResourceRecord,
  { decision, applied, tainted, isDesired }: Assessment,
  spec: Spec,
  underWay: boolean,
): string[] {
  const { serving, desired, drift, failure } = record;
  const { action, changes } = decision;
  const notes: (string | false | undefined)[] = [
    record.paused && "It is paused: nothing reaches EC2 until it is resumed.",
    record.deleting && "It is being deleted. Applying takes the delete back.",
  ];
  if (underWay)
    return [...notes, `Generation ${desired.generation} has this spec, and is still being applied.`].filter(isText);

  const overlooked = distinct((applied ? overlookedEdits(spec, applied) : []).map((change) => change.path));
  const ignored = overlooked.filter((path) => spec.ignore_changes.some((name) => path.startsWith(name)));
  const unread = overlooked.filter((path) => !ignored.includes(path));
  const fate = terminatesInstances(spec)
    ? "its instances are terminated"
    : "its instances keep running, and are still billed";
  return [
    ...notes,
    isDesired &&
      isRetry(record) &&
      `Generation ${desired.generation} failed (${failure?.reason}). Applying tries it again.`,
    !isDesired &&
      !record.deleting &&
      (!hasSettled(record) || failure) &&
      `It takes the place of generation ${desired.generation}, which has not been applied.`,
    record.phase === "ended" &&
      action === "update" &&
      "It has ended, so this is only stored. Taint it to start a new one.",
    tainted && "It is tainted, so it is replaced whatever the changes.",
    action === "replace" && `${serving?.id} serves until the new one is fulfilled. Then it is cancelled, and ${fate}.`,
    action === "replace" &&
      changes.some((change) => change.class === "in-place" && change.forces_replacement) &&
      "EC2 cannot modify a one-time `request` fleet, so resizing it needs a new one.",
    action === "update" &&
      changes.some((change) => change.path.startsWith("launch_template_config")) &&
      "Running instances stay as they are; the templates apply to new ones.",
    drift &&
      `It has drifted: ${drift.message}${spec.drift_policy === "report" ? " Under drift_policy `report`, that is left as it is." : ""}`,
    ignored.length > 0 && `Listed in ignore_changes, so stored but not applied: ${ignored.join(", ")}.`,
    unread.length > 0 &&
      `The import could not read these from EC2, so your values are taken as they are: ${unread.join(", ")}.`,
  ].filter(isText);
}

function isText(note: unknown): note is string {
  return typeof note === "string";
}
