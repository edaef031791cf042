import type { VNode } from "preact";
import type { Fault } from "../../../files/fault.ts";
import { plural } from "../format.ts";
import { Prose } from "../shared/prose.tsx";
import { Notice } from "../shared/states.tsx";

interface Props {
  faults: readonly Fault[];
  /** The text that they were found in, and the one in the editor now. */
  found: string;
  text: string;
  onShow(line: number): void;
}

/** Where a line has got to, with lines added or taken out above it. */
function lineNow(line: number, found: string, text: string): number {
  const [before, after] = [found.split("\n"), text.split("\n")];
  const moved = after.length - before.length;
  const firstEdited = before.findIndex((each, index) => each !== after[index]) + 1;
  if (firstEdited === 0 || line < firstEdited) return line;
  const distance = (at: number): number => Math.abs(at - line - moved);
  const alike = after.flatMap((each, index) => (each === before[line - 1] ? index + 1 : []));
  return alike.toSorted((a, b) => distance(a) - distance(b))[0] ?? Math.min(line, after.length);
}

/** They stay while the user works through them. */
export function Faults({ faults, found, text, onShow }: Props): VNode {
  const count = plural(faults.length, "fault");
  const title =
    found === text ? `The spec has ${count}.` : `The spec had ${count} before your edits. Plan to check again.`;
  return (
    <Notice tone="bad" title={title}>
      <ul>
        {faults
          .toSorted((a, b) => (a.line ?? 0) - (b.line ?? 0))
          .map(({ line: at, path, message }) => {
            const line = at && lineNow(at, found, text);
            return (
              <li key={`${at}${path}${message}`}>
                {line !== undefined && (
                  <button type="button" class="link" onClick={() => onShow(line)}>
                    Line {line}
                  </button>
                )}{" "}
                {path && <code>{path}</code>} <Prose text={message} />
              </li>
            );
          })}
      </ul>
    </Notice>
  );
}
