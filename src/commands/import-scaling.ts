// Brings a running fleet's scaling into the spec that is made for it.
import { describeScaling, type ScalingClients } from "../aws/autoscaling.ts";
import { meaningOf, wordsOf } from "../aws/errors.ts";
import { timetableOf, within } from "../core/capacity/timetable.ts";
import { distinct } from "../lib/collections.ts";
import { CAPACITY_FIELDS, capacityOf } from "../model/capacity.ts";
import { isOurAlarm } from "../model/scaling.ts";
import { parseSpec, policyOf, type ScalingSetup, type Spec, scalingToSpec } from "../spec/index.ts";
import type { Ports } from "../store/ports.ts";
import type { Policy } from "./import-spec.ts";

export interface ImportedScaling {
  policy: Policy;
  notes: string[];
}

export async function importScaling(
  ports: ScalingClients & Pick<Ports, "now">,
  id: string,
  spec: Spec,
  policy: Policy,
): Promise<ImportedScaling> {
  try {
    const setup = (await describeScaling(ports, id)).get(id);
    return setup && !policy.autoscaling ? withScaling(setup, spec, policy, ports.now()) : { policy, notes: [] };
  } catch (error) {
    if (meaningOf(error) !== "refused") throw error;
    const fix = "If it is autoscaled, add autoscaling, or target_capacity to ignore_changes.";
    return { policy, notes: [`Could not check it for scaling (${wordsOf(error).reason}). ${fix}`] };
  }
}

function withScaling(setup: ScalingSetup, spec: Spec, policy: Policy, now: number): ImportedScaling {
  const converted = scalingToSpec(setup);
  if ("problems" in converted) return leftUndeclared(converted.problems, policy);
  const declared = { ...policy, schedules: undefined, ...converted.fields };
  const parsed = parseSpec("fleet", { ...spec, ...declared });
  const faults = parsed.ok ? [] : parsed.faults.filter(({ path }) => /^(autoscaling|schedules)/.test(path));
  if (faults.length > 0)
    return leftUndeclared(
      faults.map(({ path, message }) => `${path} ${message}`),
      policy,
    );

  // A scheduled action may never have fired, or been overruled since. A schedule would be in force all the same.
  const bounds = parsed.ok ? timetableOf(policyOf(parsed.spec), now).bounds : undefined;
  const moves = bounds && (bounds.min !== setup.min || bounds.max !== setup.max) ? bounds : undefined;
  const moved =
    moves &&
    `by its scheduled actions the bounds are now ${moves.min} to ${moves.max}, but AWS has ${setup.min} to ${setup.max}`;
  const { total } = capacityOf(spec);
  if (moves && within(moves, total) !== total)
    return leftUndeclared([`${moved}, so schedules would resize it from ${total} to ${within(moves, total)}`], policy);

  const theirs = setup.policies
    .flatMap(({ alarms }) => alarms.map(({ name }) => name))
    .filter((name) => !isOurAlarm(name));
  const notes = [
    "Its scaling is now the spec's autoscaling. Take it out of whatever managed it, without destroying it.",
    theirs.length > 0 &&
      `These alarms fire its policies, and are never edited: ${theirs.join(", ")}. Delete them when you like, and spotkeeper makes its own.`,
    setup.actions.length > 0 &&
      "Its scheduled actions are now the spec's schedules. They are suspended, and can be deleted.",
    moved && `The bounds change, and the capacity does not: ${moved}.`,
  ];
  return { policy: declared, notes: notes.filter((note) => typeof note === "string") };
}

function leftUndeclared(problems: readonly string[], policy: Policy): ImportedScaling {
  const ignored = distinct([...[policy.ignore_changes ?? []].flat(), CAPACITY_FIELDS.total]);
  const why = problems.map((problem) => problem.replace(/\.$/, "")).join("; ");
  const note = `Its scaling cannot be written in a spec (${why}). So target_capacity is in ignore_changes, and each new fleet gets a copy of the scaling.`;
  return { policy: { ...policy, ignore_changes: ignored }, notes: [note] };
}
