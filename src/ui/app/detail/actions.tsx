import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { linkTo } from "../route.ts";
import { holding } from "../status.ts";
import { DeleteDialog } from "./delete-dialog.tsx";
import { PauseDialog } from "./pause-dialog.tsx";
import { RollbackDialog } from "./rollback-dialog.tsx";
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
  const [open, setOpen] = useState<keyof typeof DIALOGS | null>(null);
  const { resource } = snapshot;
  const deleting = resource.status.phase === "deleting";
  const { capacity } = resource.status;
  const isResizable = capacity && resource.kind === "fleet" && resource.spec.fleet_type !== "request";
  const OpenDialog = open && DIALOGS[open];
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
        <button type="button" disabled={deleting} onClick={() => setOpen("scale")}>
          Scale
        </button>
      )}
      {capacity?.override && (
        <button type="button" onClick={() => setOpen("clear")}>
          Clear override
        </button>
      )}
      <button
        type="button"
        disabled={holding(resource, "Paused")?.reason === "StackPaused"}
        onClick={() => setOpen("pause")}
      >
        {resource.status.paused ? "Resume" : "Pause"}
      </button>
      <button type="button" disabled={deleting || snapshot.revisions.length < 2} onClick={() => setOpen("rollback")}>
        Roll back
      </button>
      <button type="button" class="danger" disabled={deleting} onClick={() => setOpen("delete")}>
        Delete
      </button>
      {OpenDialog && <OpenDialog snapshot={snapshot} onClose={close} />}
    </div>
  );
}
