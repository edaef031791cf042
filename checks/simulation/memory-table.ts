import type { Condition, Item, Key, Page, Query, Range, TableIdentity } from "../../src/runtime/table.ts";

const MAX_ITEM_BYTES = 400 * 1024;

function sizeOf(item: Item): number {
  return Object.entries(item).reduce((sum, [name, value]) => {
    return sum + name.length + (value instanceof Uint8Array ? value.length : Buffer.byteLength(String(value)));
  }, 0);
}

function holds(condition: Condition | undefined, item: Item | undefined): boolean {
  if (!condition) return true;
  if (condition.is === "absent") return !item;
  if (condition.is === "equal") return item?.[condition.attribute] === condition.value;
  return !item || Number(item[condition.attribute]) <= condition.value;
}

/** The `Table` of the store, answering at once. The platform adds the latency and the faults. */
export class MemoryTable {
  private readonly partitions = new Map<string, Map<string, Item>>();
  private readonly pageSize: number;
  private readonly lagMs: number;
  private overwritten: { key: Key; old: Item | undefined; at: number }[] = [];
  private identity: TableIdentity = { id: "table", createdAt: 0, isRestored: false };

  /** DynamoDB may end a page before its limit. A read that may lag does so by `lagMs`. */
  constructor(pageSize: number = Number.POSITIVE_INFINITY, lagMs = 0) {
    this.lagMs = lagMs;
    this.pageSize = pageSize;
  }

  describe(): TableIdentity {
    return this.identity;
  }

  backUp(): Item[] {
    return [...this.partitions.values()].flatMap((partition) => [...partition.values()]);
  }

  /** As on AWS, what comes of it is another table. */
  restore(backup: readonly Item[]): void {
    this.identity = { id: `${this.identity.id}+`, createdAt: Date.now(), isRestored: true };
    this.partitions.clear();
    for (const item of backup) this.put(item);
    this.overwritten = [];
  }

  get({ pk, sk }: Key): Item | undefined {
    const item = this.partitions.get(pk)?.get(sk);
    return item && { ...item };
  }

  getMany(keys: readonly Key[]): Item[] {
    return keys.flatMap((key) => this.get(key) ?? []).reverse();
  }

  query({ pk, prefix = "", after, limit = this.pageSize, descending, mayLag }: Query): Page<Item> {
    const partition = mayLag ? this.lagging(pk) : this.partitions.get(pk);
    const keys = [...(partition?.keys() ?? [])]
      .filter((sk) => sk.startsWith(prefix) && (after === undefined || (descending ? sk < after : sk > after)))
      .sort();
    const size = Math.min(limit, this.pageSize);
    const page = (descending ? keys.reverse() : keys).slice(0, size);
    return { items: page.map((sk) => ({ ...partition?.get(sk), pk, sk })), next: page[size - 1] };
  }

  /** A partition without its latest writes. */
  private lagging(pk: string): Map<string, Item> {
    const partition = new Map(this.partitions.get(pk));
    for (const { key, old, at } of this.overwritten.toReversed()) {
      if (key.pk !== pk || at <= Date.now() - this.lagMs) continue;
      if (old) partition.set(key.sk, old);
      else partition.delete(key.sk);
    }
    return partition;
  }

  private overwrite(key: Key): void {
    const at = Date.now();
    while ((this.overwritten[0]?.at ?? at) < at - this.lagMs) this.overwritten.shift();
    if (this.lagMs > 0) this.overwritten.push({ key, old: this.partitions.get(key.pk)?.get(key.sk), at });
  }

  put(item: Item, condition?: Condition): boolean {
    if (sizeOf(item) > MAX_ITEM_BYTES) {
      const error = new Error("Item size has exceeded the maximum allowed size");
      throw Object.assign(error, { name: "ValidationException", $metadata: { httpStatusCode: 400 } });
    }
    const partition = this.partitions.get(item.pk) ?? new Map<string, Item>();
    if (!holds(condition, partition.get(item.sk))) return false;
    this.overwrite(item);
    this.partitions.set(item.pk, partition.set(item.sk, { ...item }));
    return true;
  }

  delete(key: Key, condition?: Condition): boolean {
    if (!holds(condition, this.get(key))) return false;
    this.overwrite(key);
    this.partitions.get(key.pk)?.delete(key.sk);
    return true;
  }

  add(key: Key, attribute: string, amount: number, { above, atMost }: Range): number | undefined {
    const item = this.get(key);
    const value = Number(item?.[attribute]);
    if (!item || !(value > above && value <= atMost)) return undefined;
    this.put({ ...item, [attribute]: value + amount });
    return value + amount;
  }
}
