import type { ComponentChildren, VNode } from "preact";
import { useRef } from "preact/hooks";
import { isInDoubt } from "../api.ts";
import { useTask } from "../hooks/use-task.ts";
import { Dialog } from "./dialog.tsx";
import { NotDone } from "./states.tsx";

interface Props {
  title: string;
  verb: string;
  dangerous?: boolean;
  /** Undefined until the user may confirm. */
  action: (() => Promise<unknown>) | undefined;
  onFailure?(error: unknown): void;
  onClose(): void;
  children: ComponentChildren;
}

/** The buttons, and whatever came of pressing one, stay in view however long the content is. */
export function Confirm({ title, verb, dangerous, action, onFailure, onClose, children }: Props): VNode {
  const task = useTask<void>();
  const hasDoubt = useRef(false);
  const fail = (error: unknown): never => {
    hasDoubt.current ||= isInDoubt(error);
    onFailure?.(error);
    throw error;
  };
  const submit = (event: Event): void => {
    event.preventDefault();
    if (action && !task.running) task.run(() => action().then(onClose, fail));
  };
  return (
    <Dialog title={title} onClose={onClose}>
      <form class="stack" onSubmit={submit}>
        {children}
        <div class="buttons">
          {task.error !== undefined && <NotDone error={task.error} afterDoubt={hasDoubt.current} />}
          <button type="button" onClick={onClose}>
            Cancel
          </button>
          <button type="submit" class={dangerous ? "primary danger" : "primary"} disabled={!action || task.running}>
            {verb}
          </button>
        </div>
      </form>
    </Dialog>
  );
}
