import type { Resource } from "../../../api/model.ts";
import { holding, isSettled } from "../status.ts";

export type Verdict = "same" | "differs" | "unread" | "added" | "ignored" | "fallback" | "respelt";

export interface Field {
  path: string;
  desired: unknown;
  observed: unknown;
  verdict: Verdict;
}

type Block = Record<string, unknown>;
type Pair = Omit<Field, "verdict">;

const CAPACITIES = ["target_capacity", "on_demand_target_capacity"];
/** What EC2 lets anyone change on a running request. */
const MUTABLE = [...CAPACITIES, "excess_capacity_termination_policy", "tags"];

/** Every field of the spec, beside what EC2 reports for it. */
export function compare(resource: Resource): Field[] {
  const { observed } = resource.status;
  const reported: Block = observed ? { ...observed, tags: observed.tags ?? observed.tags_all } : {};
  return Object.entries(resource.spec).flatMap(([name, desired]) =>
    pairUp(name, desired, reported[name]).map((pair) => ({ ...pair, verdict: judge(resource, name, pair) })),
  );
}

function judge(resource: Resource, name: string, { desired, observed }: Pair): Verdict {
  if (desired === undefined) return "added";
  // A request's own tags are always read back, so one that is absent was removed.
  if (observed === undefined && !(name === "tags" && resource.status.observed)) return "unread";
  if (name === "tags" ? desired === observed : isSame(desired, observed)) return "same";
  if ([resource.spec.ignore_changes].flat().includes(name)) return "ignored";
  if (CAPACITIES.includes(name) && holding(resource, "OnDemandFallback")) return "fallback";
  // Once the spec is running, a field that nobody can change differs only in how EC2 writes it.
  const running = isSettled(resource) && resource.status.phase !== "failed";
  const changeable = MUTABLE.includes(name) || (name === "launch_template_config" && holding(resource, "Drifted"));
  return running && !changeable ? "respelt" : "differs";
}

function pairUp(path: string, desired: unknown, observed: unknown): Pair[] {
  const either = desired ?? observed;
  if (isBlock(either)) {
    const [left, right] = [entriesOf(desired), entriesOf(observed)];
    const keys = new Set([...left.keys(), ...right.keys()]);
    return [...keys].flatMap((key) => pairUp(`${path}.${key}`, left.get(key), right.get(key)));
  }
  if (Array.isArray(either) && either.some(isBlock)) {
    const pairs = matchBlocks(listOf(desired), listOf(observed));
    return pairs.flatMap(([left, right], index) => pairUp(`${path}[${index}]`, left, right));
  }
  return either === undefined || either === null ? [] : [{ path, desired, observed: observed ?? undefined }];
}

/** EC2 lists blocks in any order, so the most alike are paired first. */
function matchBlocks(desired: readonly unknown[], observed: readonly unknown[]): [unknown, unknown][] {
  const candidates = desired
    .flatMap((left, from) => observed.map((right, to) => ({ from, to, score: likeness(left, right) })))
    .sort((a, b) => b.score - a.score);
  const partners = new Map<number, number>();
  const taken = new Set<number>();
  for (const { from, to } of candidates) {
    if (partners.has(from) || taken.has(to)) continue;
    partners.set(from, to);
    taken.add(to);
  }
  return [
    ...desired.map((block, from): [unknown, unknown] => [block, observed[partners.get(from) ?? -1]]),
    ...observed.filter((_, to) => !taken.has(to)).map((block): [unknown, unknown] => [undefined, block]),
  ];
}

function likeness(left: unknown, right: unknown): number {
  return pairUp("", left, right).filter(({ desired, observed }) => isSame(desired, observed)).length;
}

function isSame(left: unknown, right: unknown): boolean {
  if (Array.isArray(left) && Array.isArray(right)) return String(left.toSorted()) === String(right.toSorted());
  return String(left) === String(right);
}

function isBlock(value: unknown): value is Block {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

function entriesOf(value: unknown): Map<string, unknown> {
  return new Map(isBlock(value) ? Object.entries(value) : []);
}

function listOf(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}
