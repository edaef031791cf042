import type { Resource } from "../../../api/model.ts";
import { isSettled } from "../../../api/settled.ts";
import { capacity, holding, needsAttention } from "../status.ts";

/** Higher comes first. Ties go by name. */
const RANKS = {
  name: () => 0,
  phase: urgency,
  capacity: (resource) => capacity(resource).target,
  drift: (resource) => (holding(resource, "Drifted") ? 1 : 0),
  cost: (resource) => resource.status.cost?.hourly_usd ?? -1,
} satisfies Record<string, (resource: Resource) => number>;
export type SortKey = keyof typeof RANKS;

export interface Selection {
  search: string;
  /** A phase, `attention`, `paused`, or empty for all. */
  filter: string;
  sort: SortKey;
  page: number;
}

const DEFAULTS: Readonly<Selection> = { search: "", filter: "", sort: "phase", page: 1 };
const BY_NAME = new Intl.Collator("en", { numeric: true });

export function parseSelection(query: URLSearchParams): Selection {
  const sort = query.get("sort") ?? "";
  return {
    search: query.get("search") ?? DEFAULTS.search,
    filter: query.get("filter") ?? DEFAULTS.filter,
    sort: Object.hasOwn(RANKS, sort) ? (sort as SortKey) : DEFAULTS.sort,
    page: Math.max(1, Math.floor(Number(query.get("page"))) || DEFAULTS.page),
  };
}

export function selectionLink(selection: Selection): string {
  const changed = Object.entries(selection).filter(([key, value]) => value !== DEFAULTS[key as keyof Selection]);
  const query = new URLSearchParams(changed.map(([key, value]) => [key, String(value)]));
  return changed.length > 0 ? `#/?${query}` : "#/";
}

export function passes(resource: Resource, filter: string): boolean {
  if (filter === "attention") return needsAttention(resource);
  if (filter === "paused") return resource.status.paused;
  return filter === "" || resource.status.phase === filter;
}

export function select(resources: readonly Resource[], { search, filter, sort }: Selection): Resource[] {
  const words = search.toLowerCase().split(/\s+/).filter(Boolean);
  const rank: (resource: Resource) => number = RANKS[sort];
  return resources
    .filter((resource) => passes(resource, filter) && mentions(resource, words))
    .sort((a, b) => rank(b) - rank(a) || BY_NAME.compare(a.name, b.name));
}

function mentions({ kind, name, spec, status }: Resource, words: readonly string[]): boolean {
  if (words.length === 0) return true;
  const text = [
    kind,
    name,
    status.phase,
    status.id,
    status.observed?.instance_id,
    ...status.fleets.map(({ id }) => id),
    ...(status.observed?.pools ?? []).map((pool) => `${pool.instance_type} ${pool.availability_zone}`),
    ...Object.entries(spec.tags ?? {}).map(([key, value]) => `${key}=${value}`),
  ]
    .join(" ")
    .toLowerCase();
  return words.every((word) => text.includes(word));
}

function urgency(resource: Resource): number {
  if (resource.status.phase === "failed") return 4;
  if (needsAttention(resource)) return 3;
  if (!isSettled(resource)) return 2;
  return resource.status.phase === "ended" ? 0 : 1;
}
