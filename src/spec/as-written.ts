// The canonical form sorts and expands lists, so its indices are not those of the text that a person wrote.
import { parseBlock } from "./codecs/blocks.ts";
import type { Change } from "./diff.ts";
import { Reading } from "./reading.ts";
import { TABLES } from "./spec.ts";
import type { Images, Kind } from "./table.ts";
import { isFields, join, stableJson } from "./values.ts";

const REMOVED = "[removed]";

interface Places {
  /** Where each entry of a list was written, by its canonical path. */
  entries: Map<string, string>;
  /** The canonical path of everything that is set. */
  paths: Set<string>;
}

function placesIn(kind: Kind, input: unknown, images: Images): Places {
  const reading = new Reading("input", {}, images);
  const places: Places = { entries: new Map(), paths: new Set() };
  const visit = (value: unknown, path: string): void => {
    places.paths.add(path);
    if (isFields(value)) for (const [key, inner] of Object.entries(value)) visit(inner, join(path, key));
    if (!Array.isArray(value)) return;
    for (const [index, entry] of value.entries()) {
      if (isFields(entry)) places.entries.set(join(path, index), reading.pathOf(entry) || join(path, index));
      visit(entry, join(path, index));
    }
  };
  visit(parseBlock(TABLES[kind], input, "", reading), "");
  return places;
}

/** The list entries that a path leads through, outermost first. What follows a map of tags is the user's own text. */
function entriesOn(path: string): string[] {
  const end = /(?:^|[._])(?:tags|dimensions)\./.exec(path)?.index ?? path.length;
  return [...path.slice(0, end + 1).matchAll(/\[\d+\]/g)].map((match) => path.slice(0, match.index + match[0].length));
}

/** A plan's changes, with the indices that their entries have in `input`. An entry that is taken out has none there. */
export function changesAsWritten(kind: Kind, input: unknown, images: Images, changes: readonly Change[]): Change[] {
  const { entries, paths } = placesIn(kind, input, images);
  const written = (path: string, entry = ""): string => (entries.get(entry) ?? entry) + path.slice(entry.length);
  // A diff gives a removed entry its old index, which another may have now. It is known by a value that the new one
  // still has there. The rest of it follows, since removals come last in their list.
  let removed: string | undefined;
  const placed = changes.map((change): Change => {
    const { path, to } = change;
    const chain = entriesOn(path);
    if (to !== null || !chain.includes(removed ?? "")) {
      const missing = chain.find((entry) => !entries.has(entry));
      removed = to === null ? (missing ?? (paths.has(path) ? chain.at(-1) : undefined)) : undefined;
    }
    if (removed === undefined) return { ...change, path: written(path, chain.at(-1)) };
    const list = written(removed.slice(0, removed.lastIndexOf("[")), chain[chain.indexOf(removed) - 1]);
    return { ...change, path: list + REMOVED + path.slice(removed.length) };
  });
  // One written entry with a list of types stands for many, which then change alike.
  return [...new Map(placed.map((change) => [stableJson(change), change])).values()];
}
