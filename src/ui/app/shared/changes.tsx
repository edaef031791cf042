import type { VNode } from "preact";
import { isPlain } from "../../../api/capacity-text.ts";
import { mergeRepeats } from "../../../api/change-groups.ts";
import type { Change, Cost, Plan } from "../../../api/model.ts";
import { figuresOf, placeText, plainNotesOf, rangeText } from "../../../api/plan-text.ts";
import { dollars, hourly } from "../format.ts";
import type { Tone } from "../status.ts";
import { Badge } from "./parts.tsx";
import { Prose } from "./prose.tsx";
import { Notice, Omissions } from "./states.tsx";
import { Wanted } from "./wanted.tsx";

const ACTIONS: Readonly<Record<Plan["action"], { tone: Tone; title: string; effect: string }>> = {
  none: { tone: "idle", title: "No changes.", effect: "Nothing new is sent to EC2." },
  create: { tone: "good", title: "Create.", effect: "EC2 launches new instances." },
  update: { tone: "busy", title: "Update in place.", effect: "The request keeps its id." },
  replace: { tone: "warn", title: "Replace.", effect: "EC2 launches new instances under a new request." },
};

export function Changes({ changes }: { changes: readonly Change[] }): VNode {
  return (
    <ul class="changes">
      {mergeRepeats(changes).map((change, index) => (
        <li key={index}>
          <div class="row">
            <code>{change.path}</code>
            {change.forces_replacement && <Badge tone="warn">forces replacement</Badge>}
            {change.class === "local" && <Badge tone="idle">not sent to EC2</Badge>}
          </div>
          {change.from !== undefined && change.from !== null && <del>{blockText(change.from)}</del>}
          {change.to !== undefined && change.to !== null && <ins>{blockText(change.to)}</ins>}
        </li>
      ))}
    </ul>
  );
}

function blockText(value: unknown): string {
  return typeof value === "string" && value !== "" ? value : JSON.stringify(value, null, 2);
}

function takingBack({ supersedes }: Plan): (typeof ACTIONS)["none"] {
  return {
    tone: "warn",
    title: `Takes the last ${supersedes} back.`,
    effect: "It goes back to the spec that it had before.",
  };
}

export function PlanSummary({ plan }: { plan: Plan }): VNode {
  const { tone, title, effect } = plan.action === "none" && plan.supersedes ? takingBack(plan) : ACTIONS[plan.action];
  const notes = new Set([...plainNotesOf(plan), plan.cost.to.note ?? ""].filter(Boolean));
  const range = rangeText(plan, hourly);
  return (
    <div class="stack">
      <Notice tone={tone} title={title}>
        {effect}
      </Notice>
      {plan.warnings?.map(({ message }) => (
        <Notice key={message} tone="warn" title="Warning.">
          {message}
        </Notice>
      ))}
      {plan.capacity && !isPlain(plan.capacity) && <Wanted capacity={plan.capacity} />}
      {figuresOf(plan).map(({ label, text }) => (
        <p key={text}>
          <span class="muted">{label.charAt(0).toUpperCase() + label.slice(1)}</span> {text}
        </p>
      ))}
      <p>
        <span class="muted">Cost</span> {costChange(plan.cost)}
      </p>
      {range && (
        <p>
          <span class="muted">Cost range</span> {range}
        </p>
      )}
      {plan.place && (
        <p>
          <span class="muted">In</span> {placeText(plan.place)}
        </p>
      )}
      {[...notes].map((note) => (
        <p key={note}>
          <Prose text={note} />
        </p>
      ))}
      {plan.changes.length > 0 && <Changes changes={plan.changes} />}
      <Omissions omitted={plan.omitted} />
    </div>
  );
}

export function costChange({ from, to }: { from: Cost; to: Cost }): string {
  if (from.hourly_usd === null || to.hourly_usd === null) return `${hourly(from)} → ${hourly(to)}`;
  const delta = to.hourly_usd - from.hourly_usd;
  if (delta === 0) return `${hourly(to)}, unchanged`;
  return `${hourly(from)} → ${hourly(to)} (${delta > 0 ? "+" : "−"}${dollars(Math.abs(delta))}/h)`;
}
