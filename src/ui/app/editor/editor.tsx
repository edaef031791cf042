import type { VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { type Review, type SpecText, USER_DATA_HASH } from "../../protocol.ts";
import { review } from "../api.ts";
import { useTask } from "../hooks/use-task.ts";
import { linkTo } from "../route.ts";
import { PlanSummary } from "../shared/changes.tsx";
import { Confirm } from "../shared/confirm.tsx";
import { Card } from "../shared/parts.tsx";
import { Loading, NotDone, Notice, Refused } from "../shared/states.tsx";
import { applyEdit, type Edit, isUnapplied, setEdit } from "./edits.ts";
import { Faults } from "./faults.tsx";
import { Overtaken } from "./overtaken.tsx";
import { SourceField, showLine } from "./source-field.tsx";

interface Props {
  edit: Edit;
  current: SpecText | null | undefined;
  /** Asks for `current` to be read again. */
  onOvertaken(): void;
}

export function Editor({ edit, current, onOvertaken }: Props): VNode {
  const { target, base, text, attempt } = edit;
  const field = useRef<HTMLTextAreaElement>(null);
  const planning = useTask<{ of: string; review: Review }>();
  const [discarding, setDiscarding] = useState(false);
  const { of: reviewed, review: outcome } = planning.result ?? {};
  // A plan is of one exact text, so any edit withdraws it.
  const planned = outcome && "plan" in outcome && reviewed === text ? outcome : undefined;
  const faults = outcome && "faults" in outcome ? outcome.faults : [];
  const isSending = attempt?.is === "sending";
  const isOpen = useRef(true);
  useLayoutEffect(() => {
    return () => {
      isOpen.current = false;
    };
  }, []);

  const write = (next: string): void =>
    setEdit(target, { ...edit, text: next, attempt: attempt?.is === "failed" ? undefined : attempt });
  const makePlan = (): void => {
    if (isSending) return;
    write(text);
    planning.run(async () => ({ of: text, review: await review({ text, etag: base.etag }, target) }));
    onOvertaken();
  };
  // Even a plan of no changes can be worth applying: it withdraws a failed generation or a delete.
  const applyPlan = async (): Promise<void> => {
    if (!planned) return;
    const isDone = await applyEdit(edit, planned);
    if (!isDone || !isOpen.current) return onOvertaken();
    setEdit(target, null);
    location.assign(linkTo(planned.draft));
  };
  const discard = async (): Promise<void> => {
    planning.reset();
    setEdit(target, null);
  };

  const discardButton = (
    <button type="button" class="quiet" disabled={!isUnapplied(edit) || isSending} onClick={() => setDiscarding(true)}>
      Discard edits
    </button>
  );
  return (
    <div class="columns editor">
      <Card title="Spec, as YAML or JSON" aside={discardButton}>
        <SourceField field={field} text={text} onText={write} onPlan={makePlan} />
        {text.includes(USER_DATA_HASH) && (
          <footer class="muted">
            <p>
              <code>{USER_DATA_HASH}</code> keeps the current script. To change it, write <code>user_data</code> in its
              place.
            </p>
          </footer>
        )}
      </Card>
      <Card title="Plan">
        {/* biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard must be able to scroll a long plan */}
        <div class="stack padded outcome" tabIndex={0}>
          {attempt?.is === "applied" && (
            <Notice tone="good" title="Your earlier text was submitted.">
              {isUnapplied(edit) && "What you have typed since was not."}
            </Notice>
          )}
          <Overtaken edit={edit} current={current} planned={planned} onLoad={() => setDiscarding(true)} />
          {planning.running && <Loading what="the plan" />}
          {!planning.running && !planned && faults.length === 0 && (
            <p class="muted">Plan to see what would change and what it would cost. Nothing changes until you apply.</p>
          )}
          {faults.length > 0 && (
            <Faults
              faults={faults}
              found={reviewed ?? text}
              text={text}
              onShow={(line) => field.current && showLine(field.current, line)}
            />
          )}
          {planned && <PlanSummary plan={planned.plan} />}
        </div>
        <footer>
          {planning.error !== undefined && <Refused error={planning.error} />}
          {attempt?.is === "failed" && <NotDone error={attempt.error} afterDoubt={edit.hasDoubt} />}
          <button type="button" class={planned ? "push" : "push primary"} disabled={isSending} onClick={makePlan}>
            Plan
          </button>
          <button type="button" class="primary" disabled={!planned || isSending} onClick={applyPlan}>
            Apply
          </button>
        </footer>
      </Card>
      {discarding && (
        <Confirm
          title="Discard your edits?"
          verb="Discard"
          dangerous
          action={discard}
          onClose={() => setDiscarding(false)}
        >
          <p>The editor goes back to {target ? "the current spec" : "the example"}. This cannot be undone.</p>
        </Confirm>
      )}
    </div>
  );
}
