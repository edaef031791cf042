import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { linkTo } from "../route.ts";
import { holding } from "../status.ts";
import { DeleteDialog, PauseDialog, RollbackDialog, rollbackChoices } from "./dialogs.tsx";
import { ClearScaleDialog, ScaleDialog } from "./scale-dialogs.tsx";
import type { Snapshot } from "./snapshot.ts";

const DIALOGS = {
  scale: ScaleDialog,
  clear: ClearScaleDialog,
  pause: PauseDialog,
  rollback: RollbackDialog,
  delete: DeleteDialog,
};

export function Actions({ snapshot, onDone }: { snapshot: Snapshot; onDone(): void }): VNode {
  // A dialog keeps the snapshot that it opened with: what the user confirms is what they read.
  const [open, setOpen] = useState<{ action: keyof typeof DIALOGS; snapshot: Snapshot } | null>(null);
  const { resource } = snapshot;
  const deleting = resource.status.phase === "deleting";
  const { capacity } = resource.status;
  const isResizable = capacity && resource.kind === "fleet" && resource.spec.fleet_type !== "request";
  const OpenDialog = open && DIALOGS[open.action];
  const close = (): void => {
    setOpen(null);
    onDone();
  };

  return (
    <div class="row push">
      <a class="button primary" href={linkTo(resource, "edit")}>
        Edit
      </a>
      {isResizable && (
        <button type="button" disabled={deleting} onClick={() => setOpen({ action: "scale", snapshot })}>
          Scale
        </button>
      )}
      {capacity?.override && (
        <button type="button" onClick={() => setOpen({ action: "clear", snapshot })}>
          Clear override
        </button>
      )}
      <button
        type="button"
        disabled={holding(resource, "Paused")?.reason === "StackPaused"}
        onClick={() => setOpen({ action: "pause", snapshot })}
      >
        {resource.status.paused ? "Resume" : "Pause"}
      </button>
      <button
        type="button"
        disabled={deleting || rollbackChoices(snapshot).length === 0}
        onClick={() => setOpen({ action: "rollback", snapshot })}
      >
        Roll back
      </button>
      <button type="button" class="danger" disabled={deleting} onClick={() => setOpen({ action: "delete", snapshot })}>
        Delete
      </button>
      {OpenDialog && <OpenDialog snapshot={open.snapshot} onClose={close} />}
    </div>
  );
}
