// Shortens a list of changes for a reader, and loses none. The API's own answers list every leaf.
import { distinct, groupBy } from "../lib/collections.ts";
import type { Change } from "./model.ts";

/** Pools that were added or removed together, one for each way of picking a row from every axis. */
export interface Grid {
  /** With the pools' indices, such as `launch_specification[0-23]`. */
  path: string;
  size: number;
  isRemoved: boolean;
  forcesReplacement: boolean;
  axes: Axis[];
}

/** Fields that vary together, as a weight does with its instance type. A value is null where it is not set. */
export interface Axis {
  fields: string[];
  rows: unknown[][];
}

const INDEX = /\[(0|[1-9]\d{0,5})\](?=\.|$)/;
/** What follows is a key that the user chose, in which brackets mean nothing. */
const FREE_TEXT = /(?:^|[._])(?:tags|dimensions)\./;
const POOL_FIELD = /^(launch_specification|launch_template_config\[\d+\]\.overrides)\[(\d+)\]\.(.+)$/s;
const MIN_GRID_SIZE = 3;
const MAX_GRIDS = 3;
const MAX_GRID_FIELDS = 4;
const MIN_SERIES_LENGTH = 5;

/** Such as `0-7,12`, or `0,3,...,21` for every third. */
function indicesText(indices: readonly number[]): string {
  const sorted = indices.toSorted((a, b) => a - b);
  const [first = 0, second = 0] = sorted;
  const isSeries = sorted.every((index, at) => index === first + at * (second - first));
  if (isSeries && second - first > 1 && sorted.length >= MIN_SERIES_LENGTH)
    return `${first},${second},...,${sorted.at(-1)}`;
  const runs = groupBy(sorted.entries(), ([at, index]) => `${index - at}`);
  return [...runs.values()].map((run) => distinct([run[0]?.[1], run.at(-1)?.[1]]).join("-")).join(",");
}

/** Text and indices in turn, starting with text. */
function partsOf(path: string): string[] {
  const end = FREE_TEXT.exec(path)?.index ?? path.length;
  const parts = path.slice(0, end + 1).split(INDEX);
  return parts.with(-1, `${parts.at(-1)}${path.slice(end + 1)}`);
}

/** The same change to several members of a list becomes one, whose path has all their indices. */
export function mergeRepeats(changes: readonly Change[]): Change[] {
  let merged = changes.map(({ path, ...change }) => ({ parts: partsOf(path), change }));
  const longest = merged.reduce((most, { parts }) => Math.max(most, parts.length), 0);
  // The innermost lists first, so that members with the same inner changes then look alike.
  for (let at = longest - 2; at > 0; at -= 2) {
    const groups = groupBy(merged, ({ parts, change }) =>
      JSON.stringify([parts.toSpliced(at, 1), parts.length, change]),
    );
    merged = [...groups.values()].flatMap((group) => {
      const [first] = group;
      if (!first || at >= first.parts.length) return group;
      return { ...first, parts: first.parts.with(at, indicesText(group.map(({ parts }) => Number(parts[at])))) };
    });
  }
  return merged.map(({ parts, change }) => ({
    ...change,
    path: parts.map((part, at) => (at % 2 === 1 ? `[${part}]` : part)).join(""),
  }));
}

interface Cell {
  list: string;
  pool: string;
  field: string;
  change: Change;
}

/** Takes out the fields in which new or removed pools differ, wherever those form a grid. */
export function findGrids(changes: readonly Change[]): { grids: Grid[]; others: Change[] } {
  const cells = changes.flatMap((change): Cell[] => {
    const [, list, pool = "", field = ""] = POOL_FIELD.exec(change.path) ?? [];
    return list && (change.from == null || change.to == null) ? [{ list, pool, field, change }] : [];
  });
  const groups = groupBy(cells, ({ list, change }) => `${list} ${change.to == null}`);
  const found = [...groups.values()].flatMap((group) => gridsOf(group) ?? []);
  const taken = new Set(found.flatMap((one) => one.taken));
  return { grids: found.flatMap(({ grids }) => grids), others: changes.filter((change) => !taken.has(change)) };
}

/** One field's value in each pool, as JSON. */
interface Column {
  field: string;
  values: string[];
}

function gridsOf(cells: readonly Cell[]): { grids: Grid[]; taken: Change[] } | undefined {
  const pools = distinct(cells.map(({ pool }) => pool));
  const columns = [...groupBy(cells, ({ field }) => field)]
    .map(([field, some]): Column => {
      const byPool = new Map(some.map(({ pool, change }) => [pool, JSON.stringify(change.to ?? change.from)]));
      return { field, values: pools.map((pool) => byPool.get(pool) ?? "null") };
    })
    .filter((column) => variety([column]) > 1);
  // Fields that existing pools gain or lose keep their own indices, which say which pool has which value.
  const areWholePools = cells.filter(({ field }) => field === "instance_type").length === pools.length;
  if (!areWholePools || pools.length < MIN_GRID_SIZE || columns.length > MAX_GRID_FIELDS) return undefined;

  const axes = axesOf(columns);
  const parts = partsByType(axes, pools.length).map((members) => ({
    indices: members.map((at) => Number(pools[at])),
    axes: axes.map((axis) =>
      axis.map(({ field, values }) => ({ field, values: members.map((at) => `${values[at]}`) })),
    ),
  }));
  const isGrid = ({ indices, axes }: (typeof parts)[number]): boolean =>
    axes.reduce((product, axis) => product * variety(axis), 1) === indices.length &&
    variety(axes.flat()) === indices.length;
  if (parts.length > MAX_GRIDS || !parts.every(isGrid)) return undefined;
  const taken = cells.filter((cell) => columns.some(({ field }) => field === cell.field)).map(({ change }) => change);
  const grids = parts.map(
    ({ indices, axes }): Grid => ({
      path: `${cells[0]?.list}[${indicesText(indices)}]`,
      size: indices.length,
      isRemoved: taken.every(({ to }) => to == null),
      forcesReplacement: taken.some((change) => change.forces_replacement),
      axes: axes.map((axis) => ({
        fields: axis.map(({ field }) => field),
        rows: distinctRows(axis).map((row) => JSON.parse(row)),
      })),
    }),
  );
  return { grids, taken };
}

/**
 * The pools' positions, with instance types together that come with the same other values. Adding types and subnets
 * at once gives two parts: the new types in every subnet, and the old types in the new subnets.
 */
function partsByType(axes: readonly Column[][], size: number): number[][] {
  const isOfType = (axis: readonly Column[]): boolean => axis.some(({ field }) => field === "instance_type");
  const [ofType, others] = [axes.filter(isOfType).flat(), axes.filter((axis) => !isOfType(axis)).flat()];
  const positions = Array.from({ length: size }, (_, at) => at);
  const byType = groupBy(positions, (at) => rowOf(ofType, at));
  const alike = groupBy(byType.values(), (members) => `${members.map((at) => rowOf(others, at)).sort()}`);
  return [...alike.values()].map((types) => types.flat());
}

/** A column joins an axis if that axis already decides its value. */
function axesOf(columns: readonly Column[]): Column[][] {
  const axes: Column[][] = [];
  for (const column of columns.toSorted((a, b) => variety([b]) - variety([a]))) {
    const axis = axes.find((one) => variety([...one, column]) === variety(one));
    if (axis) axis.push(column);
    else axes.push([column]);
  }
  return axes;
}

function rowOf(columns: readonly Column[], pool: number): string {
  return `[${columns.map(({ values }) => values[pool])}]`;
}

function distinctRows(columns: readonly Column[]): string[] {
  return distinct((columns[0]?.values ?? []).map((_, pool) => rowOf(columns, pool)));
}

function variety(columns: readonly Column[]): number {
  return distinctRows(columns).length;
}
