import { sum } from "../../src/lib/collections.ts";
/** Rows by column heading. A column that is undefined in every row is left out. */
export type Table = Record<string, string | number | undefined>[];

export function renderTable(rows: Table): string {
  const columns = [...new Set(rows.flatMap(Object.keys))].filter((key) => rows.some((row) => row[key] !== undefined));
  if (columns.length === 0) return "";
  const line = (cells: readonly string[]): string => `| ${cells.join(" | ")} |`;
  const cell = (value: string | number = ""): string =>
    typeof value === "number" ? count(value) : value.replaceAll("|", "\\|").replace(/\s+/g, " ");
  const body = rows.map((row) => line(columns.map((key) => cell(row[key]))));
  return [line(columns), `|${"---|".repeat(columns.length)}`, ...body].join("\n");
}

export function median(values: readonly number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = sorted.slice(Math.floor((sorted.length - 1) / 2), Math.floor(sorted.length / 2) + 1);
  return sum(middle) / middle.length;
}

export function pluck<K extends string>(samples: readonly Record<K, number>[], key: K): number[] {
  return samples.map((sample) => sample[key]);
}

export function count(value: number): string {
  return value.toLocaleString("en-US", { maximumFractionDigits: 2 });
}

export function duration(ms: number): string {
  return ms < 1000 ? `${Math.round(ms)} ms` : `${(ms / 1000).toFixed(ms < 10_000 ? 2 : 1)} s`;
}

export function minutes(ms: number): string {
  return `${(ms / 60_000).toFixed(1)} min`;
}

export function megabytes(bytes: number): string {
  return `${count(Math.round(bytes / 1e6))} MB`;
}

/** Rounded down, so that a near miss never prints as its target. */
export function times(ratio: number): string {
  return `${(Math.floor(ratio * 10) / 10).toFixed(1)}×`;
}

/** The median, and the range if the runs differ. */
export function spread(values: readonly number[], format: (value: number) => string): string {
  const [low, high] = [format(Math.min(...values)), format(Math.max(...values))];
  return low === high ? low : `${format(median(values))} (${low} to ${high})`;
}

export function listCounts(counts: Readonly<Record<string, number | undefined>>): string {
  const parts = Object.entries(counts).map(([name, value = 0]) => `${count(value)} ${name}`);
  return parts.join(", ") || "none";
}
