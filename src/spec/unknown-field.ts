import { fold, nearest } from "./suggest.ts";
import { nestedTable, type Table, walkAttributes } from "./table.ts";

const MAX_NAMES_LISTED = 6;

/** With their other spellings. */
export function namesIn(table: Table): string[] {
  return table.entries.flatMap(([name, { spellings }]) => [name, ...Object.keys(spellings ?? {})]);
}

/** The blocks below `table` that have this field, the shallowest first. */
function blocksWith(table: Table, key: string): string[] {
  return walkAttributes(table)
    .filter(({ attribute }) => {
      const nested = nestedTable(attribute);
      return nested && namesIn(nested).includes(key);
    })
    .map(({ path }) => path.replaceAll("[]", ""))
    .sort((a, b) => a.split(".").length - b.split(".").length);
}

/** What to do about a key that `table` does not have, in a few words. `root` is the table of the whole spec. */
export function adviceOnUnknown(key: string, table: Table, root: Table): string {
  const names = namesIn(table);
  const guess = nearest(key, names);
  if (guess && fold(guess) === fold(key)) return `did you mean ${guess}?`;
  // A slip of indentation puts a real field one level too high or too low.
  const [below] = blocksWith(table, key);
  const home = below ? `in ${below}` : namesIn(root).includes(key) && "at the top of the spec";
  if (guess) return `did you mean ${guess}?${home ? ` If not, it goes ${home}` : ""}`;
  if (home) return `it goes ${home}`;
  if (names.length <= MAX_NAMES_LISTED) return `the fields here are ${names.join(", ")}`;
  return `docs/reference.md#${table.name} lists the ${names.length} fields here`;
}
