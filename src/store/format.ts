import { gunzipSync, gzipSync } from "node:zlib";
import type { Item, Key } from "../runtime/table.ts";

/** The newest format that this release reads. A change that an older release would misread needs a new number. */
export const FORMAT: number = 2;
/**
 * Each item is stamped with the oldest format that reads it rightly, so a downgrade is refused as little as can be.
 * Only resources' records have changed since the first.
 */
export const FIRST_FORMAT: number = 1;

export class NewerFormat extends Error {
  override readonly name = "NewerFormat";
  constructor(item: Item) {
    super(
      `The stored item ${item.pk}/${item.sk} has format ${String(item.format)}, and this release reads up to ${FORMAT}. ` +
        "It was left untouched. Deploy the newer release of spotkeeper again.",
    );
  }
}

export function isReadable(item: Item): boolean {
  return typeof item.format === "number" && item.format <= FORMAT;
}

/** An item whose value stays legible in the DynamoDB console. */
export function plainItem(key: Key, value: unknown, attributes: Record<string, unknown> = {}): Item {
  return { ...key, format: FIRST_FORMAT, body: JSON.stringify(value), ...attributes };
}

export function packedItem(key: Key, value: unknown, attributes: Record<string, unknown> = {}): Item {
  return { ...key, format: FIRST_FORMAT, body: pack(value), ...attributes };
}

export function pack(value: unknown): Buffer {
  return gzipSync(JSON.stringify(value));
}

/** zlib's own buffer of 16 kB for each call is most of the cost of a small item. */
function unpack(packed: Uint8Array): string {
  return gunzipSync(packed, { chunkSize: Math.max(1024, 4 * packed.length) }).toString();
}

export function contentOf<T>(item: Item): T {
  if (!isReadable(item)) throw new NewerFormat(item);
  return JSON.parse(typeof item.body === "string" ? item.body : unpack(item.body as Uint8Array)) as T;
}

/** The table's TTL attribute. */
export function expiring(now: number, days: number): { expires: number } {
  return { expires: Math.ceil(now / 1000) + days * 86_400 };
}
