import type { Resource } from "../../../api/model.ts";
import { isSettled } from "../../../api/settled.ts";
import { pairMembers } from "../../../spec/pairing.ts";
import type { Fields } from "../../../spec/table.ts";
import { isFields, same, stableJson } from "../../../spec/values.ts";
import { holding } from "../status.ts";

export type Verdict = "same" | "differs" | "unread" | "added" | "ignored" | "fallback" | "scaled" | "respelt";

export interface Field {
  path: string;
  desired: unknown;
  observed: unknown;
  verdict: Verdict;
}

type Pair = Omit<Field, "verdict">;

const CAPACITIES = ["target_capacity", "on_demand_target_capacity"];
/** What EC2 lets anyone change on a running request. */
const MUTABLE = [...CAPACITIES, "excess_capacity_termination_policy", "tags"];

/** Every field of the spec, beside what EC2 reports for it. */
export function compare(resource: Resource): Field[] {
  const { observed } = resource.status;
  const reported: Fields = observed ? { ...observed, tags: observed.tags ?? observed.tags_all } : {};
  return Object.entries(resource.spec).flatMap(([name, desired]) =>
    pairUp(name, desired, reported[name]).map((pair) => ({ ...pair, verdict: judge(resource, name, pair) })),
  );
}

function judge(resource: Resource, name: string, { desired, observed }: Pair): Verdict {
  if (desired === undefined) return "added";
  // A request's own tags are read back whole, so one that is absent was removed.
  if (observed === undefined && !(name === "tags" && resource.status.observed?.tags_all)) return "unread";
  if (name === "tags" ? same(desired, observed) : spelling(desired) === spelling(observed)) return "same";
  if ([resource.spec.ignore_changes].flat().includes(name)) return "ignored";
  if (isScaled(resource, name, desired, observed)) return "scaled";
  if (CAPACITIES.includes(name) && holding(resource, "OnDemandFallback")) return "fallback";
  // Once the spec is running, a field that nobody can change differs only in how EC2 writes it.
  const running = isSettled(resource) && resource.status.phase !== "failed";
  const changeable = MUTABLE.includes(name) || (name === "launch_template_config" && holding(resource, "Drifted"));
  return running && !changeable ? "respelt" : "differs";
}

/** EC2 has the capacity that is wanted in place of the spec's. The On-Demand part is cut to fit it. */
function isScaled({ status: { capacity } }: Resource, name: string, desired: unknown, observed: unknown): boolean {
  if (!capacity || capacity.source === "spec" || observed !== capacity.wanted) return false;
  return name === "target_capacity" || (name === "on_demand_target_capacity" && Number(desired) > capacity.wanted);
}

function pairUp(path: string, desired: unknown, observed: unknown): Pair[] {
  const either = desired ?? observed;
  if (isFields(either)) {
    const [left, right] = [entriesOf(desired), entriesOf(observed)];
    const keys = new Set([...left.keys(), ...right.keys()]);
    return [...keys].flatMap((key) => pairUp(`${path}.${key}`, left.get(key), right.get(key)));
  }
  if (Array.isArray(either) && either.some(isFields)) {
    // EC2 lists blocks in any order.
    const pairs = pairMembers(blocksOf(observed), blocksOf(desired), stableJson);
    return pairs.flatMap(([right, left], index) => pairUp(`${path}[${index}]`, left?.value, right?.value));
  }
  return either === undefined || either === null ? [] : [{ path, desired, observed: observed ?? undefined }];
}

/** EC2 may report a number as text, and a list in any order. */
function spelling(value: unknown): string {
  return String(Array.isArray(value) ? value.toSorted() : value);
}

function entriesOf(value: unknown): Map<string, unknown> {
  return new Map(isFields(value) ? Object.entries(value) : []);
}

function blocksOf(value: unknown): Fields[] {
  return Array.isArray(value) ? value.filter(isFields) : [];
}
