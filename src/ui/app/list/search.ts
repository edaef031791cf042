import type { Resource } from "../../../api/model.ts";
import { isFields } from "../../../spec/values.ts";
import { labelOf } from "../status.ts";

const PLACES = new Set(["instance_type", "allowed_instance_types", "availability_zone", "subnet_id", "ami"]);
const TAG_MAPS = new Set(["tags", "volume_tags"]);
const INSTANCE_ID = /^i-([0-9a-f]{8}|[0-9a-f]{17})$/;

interface Terms {
  /** Any part of it matches. */
  text: string;
  /** As `key=value`, which matches only whole. */
  tags: string[];
}

/** Each read of the list makes new objects, and each keystroke searches the same ones. */
const known = new WeakMap<Resource, Terms>();

function collect(value: unknown, names: unknown[], tags: string[]): void {
  if (Array.isArray(value)) for (const each of value) collect(each, names, tags);
  if (!isFields(value)) return;
  for (const [key, inner] of Object.entries(value)) {
    if (TAG_MAPS.has(key)) tags.push(...Object.entries(inner ?? {}).map((tag) => tag.join("=").toLowerCase()));
    else if (PLACES.has(key)) names.push(inner);
    else collect(inner, names, tags);
  }
}

/** The spec counts as well as what runs, or a fleet that has launched nothing could not be found. */
function termsOf(resource: Resource): Terms {
  const { kind, name, set, spec, status } = resource;
  const fleets = [...status.fleets, ...(status.kept ?? [])].map(({ id }) => id);
  const names: unknown[] = [kind, name, set, status.phase, labelOf(resource), status.id, ...fleets];
  names.push(status.observed?.instance_id, status.verdict?.cause?.reason);
  const tags: string[] = [];
  collect([spec, status.instances?.pools ?? status.observed?.pools], names, tags);
  return { text: [...names, ...tags].join(" ").toLowerCase(), tags };
}

function wordsOf(search: string): string[] {
  return search.toLowerCase().split(/\s+/).filter(Boolean);
}

/** Lists carry no instances, so the server is asked about this one. */
export function instanceIdIn(search: string): string | undefined {
  return wordsOf(search).find((word) => INSTANCE_ID.test(word));
}

/** `launched` is an instance that the server says is this resource's. */
export function mentions(resource: Resource, search: string, launched?: string): boolean {
  const words = wordsOf(search);
  if (words.length === 0) return true;
  const terms = known.get(resource) ?? termsOf(resource);
  known.set(resource, terms);
  const hasTag = (tag: string): boolean =>
    terms.tags.some((one) => (tag.endsWith("=") ? one.startsWith(tag) : one === tag));
  const has = (word: string): boolean =>
    word === launched || (word.includes("=") ? hasTag(word) : terms.text.includes(word));
  // A tag may have spaces in it.
  return words.every(has) || hasTag(search.trim().toLowerCase());
}
