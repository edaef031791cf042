import type { Resource } from "../../../api/model.ts";
import { holding, labelOf, needsAttention, type Tone, toneOf } from "../status.ts";

const URGENCY: readonly Tone[] = ["idle", "good", "busy", "warn", "bad"];

/** Higher comes first. Ties go by name. */
const RANKS = {
  name: () => 0,
  status: (resource) => URGENCY.indexOf(toneOf(resource)),
  capacity: (resource) => resource.status.capacity?.wanted ?? 0,
  drift: (resource) => (holding(resource, "Drifted") ? 1 : 0),
  cost: (resource) => resource.status.cost?.hourly_usd ?? -1,
} satisfies Record<string, (resource: Resource) => number>;
export type SortKey = keyof typeof RANKS;

export interface Selection {
  search: string;
  /** A verdict's label, `attention`, `paused`, or empty for all. */
  filter: string;
  sort: SortKey;
  reverse: boolean;
  page: number;
}

const DEFAULTS: Readonly<Selection> = { search: "", filter: "", sort: "status", reverse: false, page: 1 };
const BY_NAME = new Intl.Collator("en", { numeric: true });

export function parseSelection(query: URLSearchParams): Selection {
  const sort = query.get("sort") ?? "";
  return {
    search: query.get("search") ?? DEFAULTS.search,
    filter: query.get("filter") ?? DEFAULTS.filter,
    sort: Object.hasOwn(RANKS, sort) ? (sort as SortKey) : DEFAULTS.sort,
    reverse: query.get("reverse") === "true",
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
  return filter === "" || labelOf(resource) === filter;
}

export function select(resources: readonly Resource[], { filter, sort, reverse }: Selection): Resource[] {
  const rank: (resource: Resource) => number = RANKS[sort];
  const sorted = resources
    .filter((resource) => passes(resource, filter))
    .sort((a, b) => rank(b) - rank(a) || BY_NAME.compare(a.name, b.name));
  return reverse ? sorted.reverse() : sorted;
}
