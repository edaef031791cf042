/** What JSON and YAML leave bare but a terminal or an editor acts on: C1 controls, line separators, direction marks. */
const INVISIBLE = /[\u007f-\u009f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ufeff]/g;

export function hasInvisible(text: string): boolean {
  return text.search(INVISIBLE) >= 0;
}

/** In JSON text and double-quoted YAML, the escape means the same character. */
export function escapeInvisible(text: string): string {
  return text.replace(INVISIBLE, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`);
}
