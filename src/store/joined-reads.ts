import type { Item, Key, Table } from "../runtime/table.ts";

const idOf = ({ pk, sk }: Key): string => JSON.stringify([pk, sk]);

/** The same table, on which all the keys that are asked for at one moment are read together. */
export function withJoinedReads(table: Table): Table {
  let next: { keys: Map<string, Key>; found: Promise<Map<string, Item>> } | undefined;

  async function readSoon(keys: ReadonlyMap<string, Key>): Promise<Map<string, Item>> {
    // A tick that is queued from a promise runs once every promise that can go on has done so.
    await Promise.resolve();
    await new Promise((resolve) => process.nextTick(resolve));
    next = undefined;
    return new Map((await table.getMany([...keys.values()])).map((item) => [idOf(item), item]));
  }

  async function getMany(wanted: readonly Key[]): Promise<Item[]> {
    if (wanted.length === 0) return [];
    const keys = next?.keys ?? new Map<string, Key>();
    next ??= { keys, found: readSoon(keys) };
    for (const key of wanted) keys.set(idOf(key), key);
    const found = await next.found;
    return wanted.flatMap((key) => found.get(idOf(key)) ?? []);
  }

  return {
    describe: () => table.describe(),
    query: (query) => table.query(query),
    put: (item, condition) => table.put(item, condition),
    delete: (key, condition) => table.delete(key, condition),
    add: (key, attribute, amount, range) => table.add(key, attribute, amount, range),
    get: async (key) => (await getMany([key]))[0],
    getMany,
  };
}
