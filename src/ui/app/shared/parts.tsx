import type { ComponentChildren, VNode } from "preact";
import type { Phase } from "../../../api/model.ts";
import { clock, number } from "../format.ts";
import type { Tone } from "../status.ts";

export const PHASE_TONES: Readonly<Record<Phase, Tone>> = {
  pending: "busy",
  creating: "busy",
  active: "good",
  updating: "busy",
  replacing: "busy",
  deleting: "busy",
  ended: "idle",
  failed: "bad",
};

export function Badge({ tone, children }: { tone: Tone; children: ComponentChildren }): VNode {
  return <span class={`badge ${tone}`}>{children}</span>;
}

export function Meter({ fulfilled, target, tone }: { fulfilled: number; target: number; tone: Tone }): VNode {
  const share = target > 0 ? Math.min(1, fulfilled / target) : Math.sign(fulfilled);
  return (
    <span class={`meter ${tone}`}>
      <span class="track" aria-hidden="true">
        <span style={{ width: `${share * 100}%` }} />
      </span>
      <span>
        {number(fulfilled)} / {number(target)}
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
      {props.note && <dd class="muted">{props.note}</dd>}
    </div>
  );
}

export function Table({ columns, children }: { columns: readonly string[]; children: ComponentChildren }): VNode {
  return (
    <div class="scroller">
      <table>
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
    </div>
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
