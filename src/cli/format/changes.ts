import { type Axis, findGrids, type Grid, mergeRepeats } from "../../api/change-groups.ts";
import type { Change } from "../../api/model.ts";
import { type Line, type Span, styled } from "../terminal.ts";

const MAX_INLINE_LENGTH = 100;

const ADDED = styled("green", "+ ");
const REMOVED = styled("red", "- ");
const FORCES = styled("red", "  (forces replacement)");

export function changeLines(changes: readonly Change[], indent = "  "): Line[] {
  const { grids, others } = findGrids(changes);
  const lines = [...mergeRepeats(others).flatMap(linesOfChange), ...grids.flatMap(linesOfGrid)];
  return lines.map((spans) => [indent, ...spans]);
}

/** A value too long for one line is taken apart, so that nothing is cut off. */
function leaves(path: string, value: unknown): [path: string, text: string][] {
  const text = JSON.stringify(value);
  if (typeof value !== "object" || value === null || text.length <= MAX_INLINE_LENGTH) return [[path, text]];
  return Object.entries(value).flatMap(([key, inner]) =>
    leaves(Array.isArray(value) ? `${path}[${key}]` : `${path}.${key}`, inner),
  );
}

function linesOfChange({ path, from, to, forces_replacement }: Change): Span[][] {
  const forces = forces_replacement ? [FORCES] : [];
  if (from != null && to != null) {
    return [[styled("yellow", "~ "), `${path}: ${JSON.stringify(from)} -> ${JSON.stringify(to)}`, ...forces]];
  }
  return leaves(path, to ?? from ?? null).map(([at, text]) => [
    to == null ? REMOVED : ADDED,
    `${at}: ${text}`,
    ...forces,
  ]);
}

function linesOfGrid({ path, size, isRemoved, forcesReplacement, axes }: Grid): Span[][] {
  const mark = isRemoved ? REMOVED : ADDED;
  const each = `${size} pools, one for each ${axes.length > 1 ? "combination" : "value"} below`;
  const title = `${path}: ${size === 1 ? "1 pool" : each}`;
  return [[mark, title, ...(forcesReplacement ? [FORCES] : [])], ...axes.flatMap(axisText).map((text) => [mark, text])];
}

function axisText({ fields, rows }: Axis): string[] {
  const items = rows.map((row) => {
    const text = row.map((value) => (value === null ? "unset" : JSON.stringify(value))).join(", ");
    return row.length > 1 ? `(${text})` : text;
  });
  const lines = [`  ${fields.join(", ")}:`];
  for (const [at, item] of items.entries()) {
    const word = at < items.length - 1 ? `${item},` : item;
    const longer = `${lines.at(-1)} ${word}`;
    if (longer.length > MAX_INLINE_LENGTH) lines.push(`    ${word}`);
    else lines[lines.length - 1] = longer;
  }
  return lines;
}
