// Gives each fleet's draft the scaling that the files set up for it, or says why not.
import { parseSpec, type ScalingFields, scalingToSpec } from "../../spec/index.ts";
import { type Job, noteAt } from "../draft.ts";
import { Budget } from "../limits.ts";
import type { Note } from "../types.ts";
import { isProperties, type Part, type Properties, RESOURCE_PREFIX, type SpotRequest } from "./parts.ts";
import { actionsOf, setupOf } from "./setup.ts";

const MAX_REASONS = 5;
const STEPS_FOR_A_LINK = 20;

/** A policy may name its target as `RESOURCE|DIMENSION|NAMESPACE`. */
function resourceOf({ properties }: Part): string | undefined {
  const written = properties.ResourceId ?? properties.ScalingTargetId;
  return typeof written === "string" ? written.split("|")[0] : undefined;
}

function isScaler({ kind, properties }: Part): boolean {
  return kind !== "alarm" && kind !== "other" && (properties.ServiceNamespace ?? "ec2") === "ec2";
}

/** One whose resource could not be read counts for each fleet that it may be meant for. */
function scaledBy(part: Part): string[] {
  const resource = resourceOf(part);
  if (resource === undefined) return part.mentions;
  return resource.startsWith(RESOURCE_PREFIX) ? [resource.slice(RESOURCE_PREFIX.length)] : [];
}

function indexBy(parts: Part[], keysOf: (part: Part) => unknown[], budget: Budget): Map<unknown, Part[]> {
  const index = new Map<unknown, Part[]>();
  for (const part of parts) {
    for (const key of new Set(keysOf(part))) {
      budget.spend(STEPS_FOR_A_LINK);
      const found = index.get(key) ?? [];
      found.push(part);
      index.set(key, found);
    }
  }
  return index;
}

function whyUndeclared(first: Part, reasons: string[]): Note {
  const distinct = [...new Set(reasons)];
  const shown = distinct.slice(0, MAX_REASONS).map((reason) => reason.replace(/(?<!\.)$/, "."));
  if (distinct.length > MAX_REASONS) shown.push("There are more reasons.");
  const message = `This scaling is not in the spec, so target_capacity is in ignore_changes. Once you import the running fleet, spotkeeper copies its undeclared scaling to each new fleet; a fleet made from this spec alone has none. ${shown.join(" ")}`;
  return noteAt(first.place, message);
}

function whatChanges(part: Part, policyArns: Set<unknown>): Note[] {
  const { address, place, remarks = [], omitted = [] } = part;
  const messages = [...remarks];
  if (omitted.length > 0) messages.push(`${address} is in the spec, which has no place for its ${omitted.join(", ")}.`);
  if (!actionsOf(part).every((action) => policyArns.has(action))) {
    messages.push(
      `${address} has other actions too. The spec's alarm only fires its policy, so keep an alarm of your own for them.`,
    );
  }
  return messages.map((message) => noteAt(place, message));
}

/** The fields to add to `spec`, or why there are none. Undefined for a spec with faults of its own. */
function fieldsFor(spec: Properties, fleetId: string, parts: Part[]): ScalingFields | string[] | undefined {
  const parsed = parseSpec("fleet", spec);
  if (!parsed.ok) return undefined;
  const setup = setupOf(fleetId, parts);
  const result = Array.isArray(setup) ? { problems: setup } : scalingToSpec(setup, parsed.spec);
  if ("problems" in result) return result.problems;
  const whole = parseSpec("fleet", { ...spec, ...result.fields });
  return whole.ok ? result.fields : whole.faults.map(({ path, message }) => `${path} ${message}`.trim());
}

function declare({ id, draft: { spec, notes } }: SpotRequest, parts: Part[]): void {
  const [first] = parts;
  if (!first || !isProperties(spec)) return;
  const fields = fieldsFor(spec, id, parts);
  if (Array.isArray(fields)) {
    spec.ignore_changes = [spec.ignore_changes ?? [], "target_capacity"].flat();
    notes.push(whyUndeclared(first, fields));
  } else if (fields) {
    Object.assign(spec, fields);
    const arns = new Set(parts.map(({ arn }) => arn));
    notes.push(...parts.flatMap((part) => whatChanges(part, arns)));
  }
}

function whyLeft({ address, place, skipped }: Part, request: SpotRequest): Note {
  if (skipped) return noteAt(place, `Skipped ${address}: ${skipped}`);
  const advice =
    request.draft.kind === "fleet" ? " If it serves a scaler of your own, put target_capacity in ignore_changes." : "";
  const message = `${address} refers to ${request.address}, and is not converted. It will not follow a replacement, which has a new id.${advice}`;
  return noteAt(place, message);
}

/** One note for each fleet that is scaled and was not found. */
function unmatched(left: Part[]): Note[] {
  const scalers = left.filter(
    (part) =>
      isScaler(part) && (part.properties.ServiceNamespace === "ec2" || resourceOf(part)?.startsWith(RESOURCE_PREFIX)),
  );
  const withTarget = new Set(scalers.filter(({ kind }) => kind === "target").map(resourceOf));
  return scalers
    .filter((part) => part.kind === "target" || !withTarget.has(resourceOf(part)))
    .map(({ address, place }) =>
      noteAt(
        place,
        `${address} scales a Spot Fleet that could not be matched with one here, and is not converted. Add autoscaling to that fleet's spec, or target_capacity to its ignore_changes.`,
      ),
    );
}

export function attachScaling(requests: SpotRequest[], parts: Part[], job: Job): void {
  const budget = new Budget();
  const scalers = indexBy(parts.filter(isScaler), scaledBy, budget);
  const alarms = indexBy(parts, actionsOf, budget);
  const used = new Set<Part>();
  for (const fleet of requests.filter(({ draft }) => draft.kind === "fleet")) {
    const own = scalers.get(fleet.id) ?? [];
    const all = new Set([...own, ...own.flatMap(({ arn }) => (arn && alarms.get(arn)) || [])]);
    declare(fleet, [...all]);
    for (const part of all) used.add(part);
  }

  const left = parts.filter((part) => !used.has(part));
  const mentioning = indexBy(left, ({ mentions }) => mentions, budget);
  for (const request of requests) {
    for (const part of mentioning.get(request.id) ?? []) request.draft.notes.push(whyLeft(part, request));
  }
  for (const note of unmatched(left)) job.notes.push(note);
}
