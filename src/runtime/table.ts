export interface Key {
  pk: string;
  sk: string;
}

export type Item = Key & Record<string, unknown>;

/** What must hold for a write to happen. */
export type Condition =
  | { is: "absent" }
  | { is: "equal"; attribute: string; value: string | number }
  /** Also holds when there is no item. */
  | { is: "atMost"; attribute: string; value: number };

export interface Query {
  pk: string;
  prefix?: string;
  /** Continue after this sort key, in the direction of the query. */
  after?: string;
  limit?: number;
  descending?: boolean;
  /** Half the price, and the answer may lack the last moments' writes. */
  mayLag?: boolean;
}

export interface Range {
  above: number;
  atMost: number;
}

export interface Page<T> {
  items: T[];
  /** Present while there may be more. */
  next?: string;
}

export class TableError extends Error {
  override readonly name = "TableError";
}

/** A table that is restored from a backup is a new one, even under the old name. */
export interface TableIdentity {
  id: string;
  createdAt: number;
  /** DynamoDB says that it was made by a restore. */
  isRestored: boolean;
}

/** The few things we ask of DynamoDB. Reads are strongly consistent unless they say so; a write whose condition fails answers false. */
export interface Table {
  describe(): Promise<TableIdentity>;
  get(key: Key): Promise<Item | undefined>;
  /** The items that exist, in no order. */
  getMany(keys: readonly Key[]): Promise<Item[]>;
  query(query: Query): Promise<Page<Item>>;
  put(item: Item, condition: Condition): Promise<boolean>;
  delete(key: Key, condition?: Condition): Promise<boolean>;
  /** Atomically adds to a number that lies in (above, atMost]. Answers the sum, or undefined when it does not. */
  add(key: Key, attribute: string, amount: number, range: Range): Promise<number | undefined>;
}

export async function queryAll(table: Table, query: Query): Promise<Item[]> {
  const items: Item[] = [];
  let after = query.after;
  do {
    const page = await table.query({ ...query, after });
    items.push(...page.items);
    after = page.next;
  } while (after !== undefined);
  return items;
}
