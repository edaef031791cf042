// Members of a set have no names, so which old member became which new one has to be inferred.
import type { Fields } from "./table.ts";
import { isFields } from "./values.ts";

interface Member {
  value: Fields;
  index: number;
}

export type Pair = [from: Member | undefined, to: Member | undefined];

/** Each leaf as "path=value", without list indices. */
function leavesOf(value: unknown, path: string): string[] {
  if (Array.isArray(value)) return value.flatMap((member) => leavesOf(member, path));
  if (isFields(value)) return Object.entries(value).flatMap(([key, inner]) => leavesOf(inner, `${path}.${key}`));
  return value === undefined ? [] : [`${path}=${value}`];
}

function pairBySimilarity(from: Member[], to: Member[]): Pair[] {
  // Leaves become small integers: 300 members a side make 90,000 comparisons.
  const ids = new Map<string, number>();
  const idOf = (leaf: string): number => ids.get(leaf) ?? ids.set(leaf, ids.size).size - 1;
  const describe = (member: Member): { member: Member; leaves: number[] } => ({
    member,
    leaves: [...new Set(leavesOf(member.value, "").map(idOf))],
  });
  const [olds, news] = [from.map(describe), to.map(describe)];

  const byDistance: [Member, Member][][] = [];
  const present = new Uint8Array(ids.size);
  for (const before of olds) {
    present.fill(0);
    for (const leaf of before.leaves) present[leaf] = 1;
    for (const after of news) {
      let shared = 0;
      for (const leaf of after.leaves) shared += present[leaf] ?? 0;
      const distance = before.leaves.length + after.leaves.length - 2 * shared;
      byDistance[distance] ??= [];
      byDistance[distance].push([before.member, after.member]);
    }
  }
  const taken = new Set<Member>();
  const pairs: Pair[] = [];
  for (const [before, after] of byDistance.flat()) {
    if (taken.has(before) || taken.has(after)) continue;
    taken.add(before).add(after);
    pairs.push([before, after]);
  }
  const isLeft = (member: Member): boolean => !taken.has(member);
  return [
    ...pairs,
    ...to.filter(isLeft).map((added): Pair => [undefined, added]),
    ...from.filter(isLeft).map((removed): Pair => [removed, undefined]),
  ];
}

/** Pairs members of equal identity, then the most alike of the rest. In the order of `to`, with removals last. */
export function pairMembers(from: Fields[], to: Fields[], identity: (member: Fields) => string): Pair[] {
  const waiting = new Map<string, Member[]>();
  for (const [index, value] of from.entries()) {
    const key = identity(value);
    waiting.set(key, [...(waiting.get(key) ?? []), { value, index }]);
  }
  const pairs: Pair[] = [];
  const unmatched: Member[] = [];
  for (const [index, value] of to.entries()) {
    const match = waiting.get(identity(value))?.shift();
    if (match) pairs.push([match, { value, index }]);
    else unmatched.push({ value, index });
  }
  const position = ([before, after]: Pair): number => after?.index ?? to.length + (before?.index ?? 0);
  return [...pairs, ...pairBySimilarity([...waiting.values()].flat(), unmatched)].sort(
    (left, right) => position(left) - position(right),
  );
}
