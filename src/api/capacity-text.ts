// The server's `capacity` in words, for the CLI and the dashboard alike. Nothing is worked out here.
import type { Capacity } from "./model.ts";

type ShowTime = (time: string) => string;
type Override = NonNullable<Capacity["override"]>;

const SOURCES: ReadonlyMap<string, string> = new Map([
  ["override", "an override"],
  ["autoscaler", "the autoscaler"],
  ["external", "the owner of the ignored target_capacity"],
  ["schedule", "the schedule"],
  ["spec", "the spec"],
]);

export function shortTime(iso: string): string {
  return iso.replace(/\.\d+Z$/, "Z");
}

export function sourceText(source: string): string {
  return `set by ${SOURCES.get(source) ?? source}`;
}

export function overrideText({ target_capacity, by, until }: Override, show: ShowTime = shortTime): string {
  return `${target_capacity}, set by ${by}, until ${until ? show(until) : "it is cleared"}`;
}

/** What there is to say besides the wanted capacity and its source. */
export function capacityFacts(capacity: Capacity, show: ShowTime = shortTime): { label: string; text: string }[] {
  const { override, bounds, next, changes_at } = capacity;
  const facts = {
    override: override && overrideText(override, show),
    bounds: bounds && `${bounds.min_capacity} to ${bounds.max_capacity}`,
    next: next && changes_at && `${nextText(next)}, from ${show(changes_at)}`,
  };
  return Object.entries(facts).flatMap(([label, text]) => (text ? [{ label, text }] : []));
}

function nextText({ source, target_capacity, min_capacity, max_capacity }: NonNullable<Capacity["next"]>): string {
  const units = min_capacity === undefined ? target_capacity : `${min_capacity} to ${max_capacity}`;
  return units === undefined ? sourceText(source) : `${units}, ${sourceText(source)}`;
}

/** Nobody but the spec has a say, now or later. */
export function isPlain(capacity: Capacity): boolean {
  return capacity.source === "spec" && capacityFacts(capacity).length === 0;
}
