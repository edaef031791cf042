import { createHash } from "node:crypto";
import { gunzipSync, gzipSync } from "node:zlib";
import type { Item, Key } from "../runtime/table.ts";

/** Stamped on every item. A change that an older release would misread needs a new number and a migration. */
export const FORMAT: number = 1;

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
  return { ...key, format: FORMAT, body: JSON.stringify(value), ...attributes };
}

export function packedItem(key: Key, value: unknown, attributes: Record<string, unknown> = {}): Item {
  return { ...key, format: FORMAT, body: pack(value), ...attributes };
}

export function pack(value: unknown): Buffer {
  return gzipSync(JSON.stringify(value));
}

export function contentOf<T>(item: Item): T {
  if (!isReadable(item)) throw new NewerFormat(item);
  return JSON.parse(typeof item.body === "string" ? item.body : gunzipSync(item.body as Uint8Array).toString()) as T;
}

export function digest(value: unknown): string {
  return createHash("sha256").update(JSON.stringify(value)).digest("hex").slice(0, 32);
}

/** The table's TTL attribute. */
export function expiring(now: number, days: number): { expires: number } {
  return { expires: Math.ceil(now / 1000) + days * 86_400 };
}
