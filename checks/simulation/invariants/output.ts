// What must never show in logs, events or execution history.
import { SECRET, scriptOf } from "../specs.ts";
import type { Timeline } from "../timeline.ts";

// All the scripts begin alike, up to well past the secret.
const ENCODED = Buffer.from(scriptOf({ model: 0 }))
  .toString("base64")
  .slice(0, 64);
const BUG = /\b(TypeError|ReferenceError|RangeError|SyntaxError)\b/;

export function checkOutput(timeline: Timeline, place: string, text: string): void {
  if (text.includes(SECRET) || text.includes(ENCODED)) timeline.fail("user-data-hidden", `User data is in ${place}.`);
  const bug = BUG.exec(text);
  if (bug) timeline.fail("no-bug-thrown", `In ${place}: ${text.slice(Math.max(0, bug.index - 150), bug.index + 150)}`);
}
