import { useState } from "preact/hooks";
import type { SpecText } from "../../protocol.ts";

/** In memory alone, since the text may hold user data. */
const unapplied = new Map<string, SpecText>();

addEventListener("beforeunload", (event) => {
  if (unapplied.size > 0) event.preventDefault();
});

/** The editor's text. Edits survive a look at another page; setting null discards them. */
export function useBuffer(key: string, original: SpecText): [SpecText, (text: string | null) => void] {
  const [buffer, setBuffer] = useState(unapplied.get(key) ?? original);
  const write = (text: string | null): void => {
    const next = text === null || text === original.text ? original : { ...buffer, text };
    if (next === original) unapplied.delete(key);
    else unapplied.set(key, next);
    setBuffer(next);
  };
  return [buffer, write];
}
