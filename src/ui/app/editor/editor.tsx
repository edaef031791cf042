import type { VNode } from "preact";
import { useRef } from "preact/hooks";
import type { Fault } from "../../../files/fault.ts";
import { type Review, type SpecText, type Target, USER_DATA_HASH } from "../../protocol.ts";
import { apply, review } from "../api.ts";
import { plural } from "../format.ts";
import { useTask } from "../hooks/use-task.ts";
import { linkTo } from "../route.ts";
import { PlanSummary } from "../shared/changes.tsx";
import { Card } from "../shared/parts.tsx";
import { Loading, Notice, Refused } from "../shared/states.tsx";
import { useBuffer } from "./use-buffer.ts";

export function Editor({ target, original }: { target: Target | null; original: SpecText }): VNode {
  const [{ text, etag }, write] = useBuffer(target ? linkTo(target) : "new", original);
  const field = useRef<HTMLTextAreaElement>(null);
  const planning = useTask<Review>();
  const applying = useTask<void>();
  const planned = planning.result && "plan" in planning.result ? planning.result : undefined;
  const faults = planning.result && "faults" in planning.result ? planning.result.faults : [];
  const lines = text.split("\n");

  // A plan is of one exact text, so any edit withdraws it.
  const edit = (next: string | null): void => {
    write(next);
    planning.reset();
    applying.reset();
  };
  const makePlan = (): void => {
    applying.reset();
    planning.run(() => review(text, target));
  };
  // Even a plan of no changes can be worth applying: it withdraws a failed generation or a delete.
  const applyPlan = (): void =>
    planned &&
    applying.run(async () => {
      await apply(planned.draft, planned.plan);
      write(null);
      location.assign(linkTo(planned.draft));
    });

  const discard = (
    <button type="button" class="quiet" disabled={text === original.text} onClick={() => edit(null)}>
      Discard edits
    </button>
  );
  return (
    <div class="columns editor">
      <Card title="Spec, as YAML or JSON" aside={discard}>
        <div class="source">
          <pre aria-hidden="true">{lines.map((_, index) => index + 1).join("\n")}</pre>
          <textarea
            ref={field}
            aria-label="Spec"
            wrap="off"
            rows={Math.max(lines.length + 1, 20)}
            spellcheck={false}
            autoCapitalize="off"
            readOnly={applying.running}
            value={text}
            onInput={(event) => edit(event.currentTarget.value)}
            onKeyDown={(event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && makePlan()}
          />
        </div>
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
        <div class="stack padded outcome">
          {planning.running && <Loading what="the plan" />}
          {!planning.running && !planning.result && planning.error === undefined && (
            <p class="muted">Plan to see what would change and what it would cost. Nothing changes until you apply.</p>
          )}
          {planning.error !== undefined && <Refused error={planning.error} />}
          {faults.length > 0 && (
            <Faults faults={faults} onShow={(line) => field.current && showLine(field.current, line)} />
          )}
          {planned?.plan.etag && planned.plan.etag !== etag && (
            <Notice
              tone="warn"
              title={`${planned.draft.name} ${target ? "changed while you edited" : "already exists"}.`}
            >
              Applying this text overwrites its current spec.
            </Notice>
          )}
          {planned && <PlanSummary plan={planned.plan} />}
          {applying.error !== undefined && <Refused error={applying.error} />}
        </div>
        <footer>
          <button
            type="button"
            class={planned ? "push" : "push primary"}
            disabled={applying.running}
            onClick={makePlan}
          >
            Plan
          </button>
          <button type="button" class="primary" disabled={!planned || applying.running} onClick={applyPlan}>
            Apply
          </button>
        </footer>
      </Card>
    </div>
  );
}

function showLine(field: HTMLTextAreaElement, line: number): void {
  const lines = field.value.split("\n");
  const start = lines.slice(0, line - 1).reduce((length, each) => length + each.length + 1, 0);
  field.setSelectionRange(start, start + (lines[line - 1]?.length ?? 0));
  field.focus({ preventScroll: true });
  // The field is as tall as its text, so it is the page that has to scroll.
  const { top, height } = field.getBoundingClientRect();
  scrollBy(0, top + (height * line) / field.rows - innerHeight / 2);
}

function Faults({ faults, onShow }: { faults: readonly Fault[]; onShow(line: number): void }): VNode {
  return (
    <Notice tone="bad" title={`The spec has ${plural(faults.length, "fault")}.`}>
      <ul>
        {faults
          .toSorted((a, b) => (a.line ?? 0) - (b.line ?? 0))
          .map(({ line, path, message }) => (
            <li key={`${line}${path}${message}`}>
              {line !== undefined && (
                <button type="button" class="link" onClick={() => onShow(line)}>
                  Line {line}
                </button>
              )}{" "}
              {path && <code>{path}</code>} {message}
            </li>
          ))}
      </ul>
    </Notice>
  );
}
