import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import type { Plan, Revision } from "../../../api/model.ts";
import { same } from "../../../spec/values.ts";
import { command, plan, remove, rollBack } from "../api.ts";
import { clock, plural } from "../format.ts";
import { useTask } from "../hooks/use-task.ts";
import { PlanSummary } from "../shared/changes.tsx";
import { Dialog } from "../shared/dialog.tsx";
import { Loading, Notice, Refused } from "../shared/states.tsx";
import { instancesIn } from "../status.ts";
import type { Snapshot } from "./snapshot.ts";

export interface DialogProps {
  snapshot: Snapshot;
  onClose(): void;
}

interface ConfirmProps {
  title: string;
  verb: string;
  dangerous?: boolean;
  /** Undefined until the user may confirm. */
  action: (() => Promise<unknown>) | undefined;
  onClose(): void;
  children: ComponentChildren;
}

export function Confirm({ title, verb, dangerous, action, onClose, children }: ConfirmProps): VNode {
  const task = useTask<void>();
  const submit = (event: Event): void => {
    event.preventDefault();
    if (action && !task.running) task.run(() => action().then(onClose));
  };
  return (
    <Dialog title={title} onClose={onClose}>
      <form class="stack" onSubmit={submit}>
        {children}
        {task.error !== undefined && <Refused error={task.error} />}
        <footer>
          <button type="button" onClick={onClose}>
            Cancel
          </button>
          <button type="submit" class={dangerous ? "primary danger" : "primary"} disabled={!action || task.running}>
            {verb}
          </button>
        </footer>
      </form>
    </Dialog>
  );
}

export function PauseDialog({ snapshot: { resource }, onClose }: DialogProps): VNode {
  const { paused } = resource.status;
  const verb = paused ? "Resume" : "Pause";
  const action = (): Promise<unknown> => command(resource, paused ? "resume" : "pause");
  return (
    <Confirm title={`${verb} ${resource.name}?`} verb={verb} action={action} onClose={onClose}>
      <p>
        {paused
          ? "spotkeeper writes to EC2 again. Whatever waited, such as a submission, a delete or the healing of drift, goes ahead at once, and may launch or terminate instances."
          : "The instances keep running and billing. spotkeeper stops writing to EC2: submissions wait, drift is not healed, and work in progress stops where it is."}
      </p>
    </Confirm>
  );
}

export function rollbackChoices({ resource, revisions }: Snapshot): Revision[] {
  const current = revisions.find(({ generation }) => generation === resource.generation)?.spec;
  return revisions.filter(({ generation, spec }) => generation < resource.generation && !same(spec, current));
}

export function RollbackDialog({ snapshot, onClose }: DialogProps): VNode {
  const { resource } = snapshot;
  const choices = rollbackChoices(snapshot);
  const [chosen, setChosen] = useState(choices[0]);
  const planning = useTask<Plan>();
  useLayoutEffect(() => chosen && planning.run(() => plan({ ...resource, spec: chosen.spec })), [chosen]);
  const planned = planning.result;

  return (
    <Confirm
      title={`Roll back ${resource.name}?`}
      verb="Roll back"
      action={chosen && planned && (() => rollBack(resource, chosen.generation, planned))}
      onClose={onClose}
    >
      <label>
        Submit this revision again
        <select onChange={(event) => setChosen(choices[event.currentTarget.selectedIndex])}>
          {choices.map(({ generation, submitted_at, submitted_by }) => (
            <option key={generation}>
              Generation {generation}, {clock(Date.parse(submitted_at))}, {submitted_by}
            </option>
          ))}
        </select>
      </label>
      {planning.running && <Loading what="the plan" />}
      {planning.error !== undefined && <Refused error={planning.error} />}
      {planned && <PlanSummary plan={planned} />}
    </Confirm>
  );
}

export function DeleteDialog({ snapshot, onClose }: DialogProps): VNode {
  const { kind, name, status } = snapshot.resource;
  const [typed, setTyped] = useState("");
  const running = plural(instancesIn(status.observed?.pools ?? []), "instance");
  const left = status.left_on_delete;
  return (
    <Confirm
      title={`Delete ${name}?`}
      verb="Delete"
      dangerous
      action={typed.trim() === name ? () => remove(snapshot) : undefined}
      onClose={onClose}
    >
      {status.terminates_instances_on_delete ? (
        <Notice tone="bad" title="Its instances will be terminated.">
          EC2 last reported {running}.
        </Notice>
      ) : (
        <Notice tone="warn" title="Its instances will keep running and billing.">
          EC2 last reported {running}. Nothing will manage them.
        </Notice>
      )}
      {left && (
        <Notice tone="warn" title={`It leaves ${plural(left.count, "instance")} running and billed.`}>
          They were launched by {left.fleet_ids.join(", ")}.
        </Notice>
      )}
      <p>
        The request is cancelled and the {kind} is forgotten. This cannot be undone.
        {status.paused && " It is paused, so nothing is cancelled until you resume it."}
      </p>
      <label>
        <span>
          Type <code>{name}</code> to confirm
        </span>
        <input
          autoComplete="off"
          spellcheck={false}
          value={typed}
          onInput={(event) => setTyped(event.currentTarget.value)}
        />
      </label>
    </Confirm>
  );
}
