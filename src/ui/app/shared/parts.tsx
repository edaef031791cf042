import type { ComponentChildren, VNode } from "preact";
import { clock, number } from "../format.ts";
import type { Tone } from "../status.ts";
import { Prose } from "./prose.tsx";

export function Badge({ tone, children }: { tone: Tone; children: ComponentChildren }): VNode {
  return <span class={`badge ${tone}`}>{children}</span>;
}

export function Bar({ share, tone }: { share: number; tone: Tone }): VNode {
  return (
    <span class={`track ${tone}`} aria-hidden="true">
      <span style={{ width: `${Math.min(1, share) * 100}%` }} />
    </span>
  );
}

export function Meter({ have, wanted, tone }: { have: number; wanted: number; tone: Tone }): VNode {
  return (
    <span class="meter">
      <Bar share={wanted > 0 ? have / wanted : Math.sign(have)} tone={tone} />
      <span>
        {number(have)} / {number(wanted)}
      </span>
    </span>
  );
}

export function Time({ at }: { at: string }): VNode {
  return (
    <time dateTime={at} title={at}>
      {clock(Date.parse(at))}
    </time>
  );
}

export function Card(props: { title: string; aside?: ComponentChildren; children: ComponentChildren }): VNode {
  return (
    <section class="card" aria-label={props.title}>
      <header>
        <h2>{props.title}</h2>
        {props.aside}
      </header>
      {props.children}
    </section>
  );
}

export function Stat(props: { label: string; note?: string | undefined; children: ComponentChildren }): VNode {
  return (
    <div class="stat">
      <dt>{props.label}</dt>
      <dd class="figure">{props.children}</dd>
      {props.note && (
        <dd class="muted">
          <Prose text={props.note} />
        </dd>
      )}
    </div>
  );
}

interface TableProps {
  columns: readonly string[];
  /** On a narrow screen a row becomes lines that each name their column, unless it is `compact` enough to fit. */
  compact?: boolean;
  children: ComponentChildren;
}

export function Table({ columns, compact, children }: TableProps): VNode {
  const labels = Object.fromEntries(columns.map((column, index) => [`--column-${index + 1}`, JSON.stringify(column)]));
  return (
    <table class={compact ? "compact" : "stacking"} style={labels}>
      <thead>
        <tr>
          {columns.map((column) => (
            <th key={column} scope="col">
              {column}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>{children}</tbody>
    </table>
  );
}

/** Preformatted text that stays folded until it is wanted. */
export function Folded({ summary, text }: { summary: string; text: string }): VNode {
  return (
    <details>
      <summary>{summary}</summary>
      <pre>{text}</pre>
    </details>
  );
}

interface ToggleProps {
  pressed: boolean;
  onPress(): void;
  children: ComponentChildren;
}

export function Toggle({ pressed, onPress, children }: ToggleProps): VNode {
  return (
    <button type="button" class="toggle" aria-pressed={pressed} onClick={onPress}>
      {children}
    </button>
  );
}
