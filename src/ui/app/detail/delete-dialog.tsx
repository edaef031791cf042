import type { VNode } from "preact";
import { useRef, useState } from "preact/hooks";
import type { DeletePlan } from "../../../api/model.ts";
import { planDelete, remove } from "../api.ts";
import { number } from "../format.ts";
import { usePoll } from "../hooks/use-poll.ts";
import { costChange } from "../shared/changes.tsx";
import { Confirm } from "../shared/confirm.tsx";
import { Folded, Stat } from "../shared/parts.tsx";
import { Prose } from "../shared/prose.tsx";
import { Notice, Pending, Staleness } from "../shared/states.tsx";
import type { DialogProps } from "./snapshot.ts";

/** Instances come and go while the user reads and types. */
const INTERVAL_MS = 4000;
const PATIENCE_MS = 15_000;

export function DeleteDialog({ snapshot: { resource }, onClose }: DialogProps): VNode {
  const { kind, name } = resource;
  const poll = usePoll(
    () => planDelete(resource),
    () => INTERVAL_MS,
    { patienceMs: PATIENCE_MS },
  );
  const plan = poll.data;
  const firstEtag = useRef<string | undefined>(undefined);
  firstEtag.current ??= plan?.etag;
  // The name confirms the plan that it was typed under, and no later one.
  const [typed, setTyped] = useState<{ text: string; etag?: string }>({ text: "" });
  const text = (typed.etag ?? firstEtag.current) === plan?.etag ? typed.text : "";
  const mayDelete = plan && poll.isLive && !plan.refusal && text.trim() === name;

  return (
    <Confirm
      title={`Delete ${name}?`}
      verb="Delete"
      dangerous
      action={mayDelete ? () => remove(resource, plan) : undefined}
      onFailure={poll.refresh}
      onClose={onClose}
    >
      <Staleness poll={poll} />
      {plan?.etag !== firstEtag.current && (
        <Notice tone="warn" title={`${name} changed while this was open. This is the new plan.`} />
      )}
      {plan ? <Fates plan={plan} /> : <Pending poll={poll} what="the plan" />}
      <p>The {kind} is forgotten. This cannot be undone.</p>
      <label>
        <span>
          Type <code>{name}</code> to confirm
        </span>
        <input
          autoComplete="off"
          autoCapitalize="off"
          spellcheck={false}
          value={text}
          onInput={(event) => setTyped({ text: event.currentTarget.value, etag: plan?.etag })}
        />
      </label>
    </Confirm>
  );
}

/** The server's plan, as it is. */
function Fates({ plan: { refusal, summary, ends, stays, cost, notes } }: { plan: DeletePlan }): VNode {
  const fates = Object.entries({ Terminated: ends, "Left unmanaged": stays });
  return (
    <>
      {refusal && (
        <Notice tone="bad" title="It cannot be deleted.">
          {refusal}
        </Notice>
      )}
      <Notice tone={ends.count > 0 ? "bad" : "warn"} title={summary} />
      <dl class="stats">
        {fates.map(([label, { count, stopped }]) => (
          <Stat key={label} label={label} note={stopped > 0 ? `${number(stopped)} of them stopped` : undefined}>
            {number(count)}
          </Stat>
        ))}
      </dl>
      <p>
        <span class="muted">Cost</span> {costChange(cost)}
      </p>
      {notes.map((note) => (
        <p key={note}>
          <Prose text={note} />
        </p>
      ))}
      {fates.map(
        ([label, { instance_ids }]) =>
          instance_ids.length > 0 && (
            <Folded key={label} summary={`${label}: their ids`} text={instance_ids.join("\n")} />
          ),
      )}
    </>
  );
}
