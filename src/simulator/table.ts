import type { Timings } from "./settings.ts";

export interface Row {
  readonly id: string;
  readonly createdAt: number;
  readonly tags?: readonly { Key: string; Value: string }[];
  readonly name?: string;
  readonly targets?: readonly { arn: string }[];
  readonly links?: readonly string[];
}

/** One row's part in a commit. Without `set`, the row was deleted. */
export interface Edit {
  id: string;
  set?: object;
  unset?: string[];
}

interface Clock {
  readonly time: number;
  readonly timings: Timings;
}

/**
 * Rows of one kind. Every write goes through here, which is what keeps the journal, the index, the quota totals
 * and the old versions behind stale reads true. A write replaces a field's value and never changes it in place.
 */
export class Table<R extends Row> {
  private readonly rows = new Map<string, R>();
  private readonly idsByLabel = new Map<string, Set<string>>();
  private readonly pastVersions = new Map<string, { until: number; row: R }[]>();
  /** Erased rows that stale reads still show. */
  private readonly ghosts = new Map<string, { until: number; row: R }>();
  private readonly changedFields = new Map<string, Set<string>>();
  /** Built when first listed, and kept up from then on. */
  private sortedIds: string[] | undefined;
  private readonly clock: Clock;
  private readonly usageOf: (row: R) => readonly number[];
  /** The totals of `usageOf` over all rows. */
  readonly usage: number[] = [];

  constructor(clock: Clock, usageOf: (row: R) => readonly number[] = () => []) {
    this.clock = clock;
    this.usageOf = usageOf;
  }

  get size(): number {
    return this.rows.size;
  }

  get(id: string | undefined): R | undefined {
    return id === undefined ? undefined : this.rows.get(id);
  }

  getAll(ids: readonly string[]): R[] {
    return ids.flatMap((id) => this.rows.get(id) ?? []);
  }

  /** Oldest first. */
  all(): R[] {
    return [...this.rows.values()];
  }

  /** The row as a Describe shows it. EC2 developer guide, "Eventual consistency": new ids and new values both lag. */
  seen(id: string): R | undefined {
    const { time, timings } = this.clock;
    const row = this.rows.get(id);
    const lagMs = Math.max(timings.visibilityLagMs, timings.staleReadMs);
    if (lagMs === 0) return row;
    if (!row || row.createdAt + lagMs > time) {
      const ghost = this.ghosts.get(id);
      return ghost && ghost.until > time ? ghost.row : undefined;
    }
    return this.pastVersions.get(id)?.find((past) => past.until > time - timings.staleReadMs)?.row ?? row;
  }

  /** In order of id, which says nothing about age: recorded answers do not list fleets by age either. */
  *idsAfter(cursor: string): Generator<string> {
    this.sortedIds ??= [...this.rows.keys()].sort();
    for (let index = firstAfter(this.sortedIds, cursor); index < this.sortedIds.length; index++) {
      yield this.sortedIds[index] as string;
    }
  }

  /** In order of id. */
  withPrefix(prefix: string): R[] {
    return this.getAll([...this.idsUnder(prefix, "")]);
  }

  /** What a Describe lists beyond a cursor, in order of id, erased rows that still show included. */
  *seenAfter(cursor: string, prefix: string): Generator<R> {
    const erased = [...this.ghosts.keys()].filter((id) => id > cursor && id.startsWith(prefix));
    const live = this.idsUnder(prefix, cursor);
    for (const id of erased.length > 0 ? [...new Set([...live, ...erased])].sort() : live) {
      const row = this.seen(id);
      if (row) yield row;
    }
  }

  idsWith(kind: "tag" | "group" | "name" | "link", value: string): string[] {
    return [...(this.idsByLabel.get(`${kind} ${value}`) ?? [])];
  }

  insert(row: R): R {
    this.rows.set(row.id, row);
    this.sortedIds?.splice(firstAfter(this.sortedIds, row.id), 0, row.id);
    this.count(row, 1);
    this.index(row);
    this.changedFields.set(row.id, new Set(Object.keys(row)));
    return row;
  }

  update(row: R, patch: Partial<R>): void {
    const fields = (Object.keys(patch) as (keyof R & string)[]).filter((field) => patch[field] !== row[field]);
    if (fields.length === 0) return;
    const relabelled = patch.tags ?? patch.targets ?? patch.links;
    this.rememberVersion(row);
    this.count(row, -1);
    if (relabelled) this.unindex(row);
    Object.assign(row, patch);
    if (relabelled) this.index(row);
    this.count(row, 1);
    const changed = this.changedFields.get(row.id) ?? new Set();
    for (const field of fields) changed.add(field);
    this.changedFields.set(row.id, changed);
  }

  delete(id: string): void {
    const row = this.rows.get(id);
    if (!row) return;
    this.rows.delete(id);
    this.pastVersions.delete(id);
    this.sortedIds?.splice(firstAfter(this.sortedIds, id) - 1, 1);
    this.count(row, -1);
    this.unindex(row);
    this.changedFields.set(id, new Set());
  }

  /** Deletes the row, though stale reads go on showing it. */
  erase(id: string): void {
    const { time, timings } = this.clock;
    for (const [key, { until }] of this.ghosts) if (until <= time) this.ghosts.delete(key);
    const row = timings.staleReadMs > 0 ? this.seen(id) : undefined;
    if (row) this.ghosts.set(id, { until: time + timings.staleReadMs, row });
    this.delete(id);
  }

  changedIds(): string[] {
    return [...this.changedFields.keys()];
  }

  edits(): Edit[] {
    return [...this.changedFields].map(([id, fields]) => {
      const row = this.rows.get(id);
      if (!row) return { id };
      const changed = Object.entries(row).filter(([field]) => fields.has(field));
      const unset = changed.filter(([, value]) => value === undefined).map(([field]) => field);
      return { id, set: Object.fromEntries(changed), unset };
    });
  }

  forgetEdits(): void {
    if (this.changedFields.size > 0) this.changedFields.clear();
  }

  replay({ id, set, unset = [] }: Edit): void {
    const row = this.rows.get(id);
    const fields: object = { ...set, ...Object.fromEntries(unset.map((field) => [field, undefined])) };
    if (!set) this.delete(id);
    else if (row) this.update(row, fields);
    else this.insert(fields as R);
    this.pastVersions.delete(id);
  }

  private *idsUnder(prefix: string, cursor: string): Generator<string> {
    if (this.rows.has(prefix) && prefix > cursor) yield prefix;
    for (const id of this.idsAfter(cursor > prefix ? cursor : prefix)) {
      if (!id.startsWith(prefix)) return;
      yield id;
    }
  }

  private rememberVersion(row: R): void {
    const { time, timings } = this.clock;
    if (timings.staleReadMs === 0) return;
    const versions = (this.pastVersions.get(row.id) ?? []).filter((past) => past.until > time - timings.staleReadMs);
    if (versions.at(-1)?.until !== time) versions.push({ until: time, row: { ...row } });
    this.pastVersions.set(row.id, versions);
  }

  private count(row: R, sign: 1 | -1): void {
    for (const [index, amount] of this.usageOf(row).entries()) {
      this.usage[index] = (this.usage[index] ?? 0) + sign * amount;
    }
  }

  private index(row: R): void {
    for (const label of labelsOf(row)) {
      this.idsByLabel.set(label, (this.idsByLabel.get(label) ?? new Set<string>()).add(row.id));
    }
  }

  private unindex(row: R): void {
    for (const label of labelsOf(row)) {
      const ids = this.idsByLabel.get(label);
      ids?.delete(row.id);
      if (ids?.size === 0) this.idsByLabel.delete(label);
    }
  }
}

/** What a row can be looked up by. */
function labelsOf({ name, tags = [], targets = [], links = [] }: Row): string[] {
  const labels = [
    ...tags.map(({ Key, Value }) => `tag ${Key}=${Value}`),
    ...targets.map(({ arn }) => `group ${arn}`),
    ...links.map((link) => `link ${link}`),
  ];
  return name === undefined ? labels : [...labels, `name ${name}`];
}

function firstAfter(sorted: readonly string[], cursor: string): number {
  let low = 0;
  for (let high = sorted.length; low < high; ) {
    const middle = (low + high) >> 1;
    if ((sorted[middle] as string) <= cursor) low = middle + 1;
    else high = middle;
  }
  return low;
}
