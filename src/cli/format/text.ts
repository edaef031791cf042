import type { Cost, Phase } from "../../api/model.ts";
import { type Line, type Span, type Style, styled, textOf } from "../terminal.ts";

/** Aligned columns, with no trailing spaces. */
export function table(rows: readonly (readonly Span[])[], indent = ""): Line[] {
  const widths: number[] = [];
  for (const row of rows) {
    for (const [column, cell] of row.entries()) widths[column] = Math.max(widths[column] ?? 0, textOf(cell).length);
  }
  return rows.map((row) => {
    const cells = row.slice(0, row.findLastIndex((cell) => cell !== "") + 1);
    const padding = (cell: Span, column: number): string =>
      column === cells.length - 1 ? "" : " ".repeat((widths[column] ?? 0) - textOf(cell).length + 2);
    return [indent, ...cells.flatMap((cell, column) => [cell, padding(cell, column)])];
  });
}

export function heading(...titles: string[]): Span[] {
  return titles.map((title) => styled("bold", title));
}

export function dollars(amount: number): string {
  return `$${amount.toFixed(4)}`;
}

export function hourly({ hourly_usd }: Cost): string {
  return hourly_usd === null ? "unknown" : `${dollars(hourly_usd)}/h`;
}

const PHASE_STYLES: Partial<Record<Phase, Style>> = { active: "green", failed: "red", ended: "dim" };

export function phaseSpan(phase: Phase): Span {
  return styled(PHASE_STYLES[phase] ?? "yellow", phase);
}

export function pairs(record: Readonly<Record<string, string>>): string {
  return Object.entries(record)
    .map(([key, value]) => `${key}=${value}`)
    .join(", ");
}
