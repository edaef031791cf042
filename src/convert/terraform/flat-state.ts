import { Fault } from "../fault.ts";
import { checkNesting } from "../limits.ts";
import { membersOf, type Tree, treeAt } from "../tree.ts";
import type { Place } from "../types.ts";
import { TAG_FIELDS } from "./unset.ts";

type Entry = [path: string[], leaf: Tree];

/** Rebuilds the attributes that Terraform 0.11 and earlier stored as `"launch_specification.1234.ami": "..."`. */
export function unflatten(flat: Tree): Tree {
  const entries = [...membersOf(flat)].map(([key, leaf]): Entry => {
    const path = key.split(".");
    // A tag's key may itself hold dots.
    const end = path.findIndex((step) => TAG_FIELDS.has(step)) + 1;
    checkNesting(end || path.length);
    return [end > 0 && end < path.length ? [...path.slice(0, end), path.slice(end).join(".")] : path, leaf];
  });
  return build(entries, flat, false);
}

function build(entries: Entry[], place: Place, isMap: boolean): Tree {
  const groups = new Map<string, Entry[]>();
  let isList = false;
  for (const [[head, ...rest], leaf] of entries) {
    if (head === undefined) {
      if (entries.length > 1)
        throw new Fault("This attribute is both a value and a block. Restore the state file.", leaf);
      return leaf;
    }
    if (head === "#" || head === "%") {
      isList = head === "#" && !isMap;
      continue;
    }
    if (!groups.has(head)) groups.set(head, []);
    groups.get(head)?.push([rest, leaf]);
  }
  const members = [...groups].map(
    ([key, group]) => [key, build(group, group[0]?.[1] ?? place, TAG_FIELDS.has(key))] as const,
  );
  isList ||= !isMap && members.length > 0 && members.every(([key]) => /^[~-]?\d+$/.test(key));
  return treeAt(place, isList ? members.map(([, member]) => member) : new Map(members));
}
