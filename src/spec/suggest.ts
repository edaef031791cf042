import { distance } from "fastest-levenshtein";

/** Ignores case and separators, so `priceCapacityOptimized` meets `price-capacity-optimized`. */
export function fold(word: string): string {
  return word.toLowerCase().replace(/[\s_-]/g, "");
}

/** The candidate that a mistyped word most likely meant, if any is close. */
export function nearest(word: string, candidates: readonly string[]): string | undefined {
  if (word.length > 80) return undefined;
  const typed = fold(word);
  const scored = candidates
    .map((name) => ({ name, edits: distance(typed, fold(name)) }))
    .sort((left, right) => left.edits - right.edits);
  const isPart = (name: string): boolean =>
    typed.length >= 4 && (fold(name).includes(typed.replace(/s$/, "")) || typed.includes(fold(name)));
  const [best] = scored;
  if (best && best.edits <= 2 && best.edits < typed.length) return best.name;
  return (scored.find(({ name }) => isPart(name)) ?? scored.find(({ edits }) => edits <= typed.length / 2))?.name;
}
