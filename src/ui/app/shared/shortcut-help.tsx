import type { VNode } from "preact";
import { Dialog } from "./dialog.tsx";
import { Table } from "./parts.tsx";

const SHORTCUTS = [
  ["/", "List", "Search"],
  ["j k", "List", "Next or previous row; Enter opens it"],
  ["[ ]", "List", "Previous or next page"],
  ["n", "List", "New resource"],
  ["1 2 3 4 5", "Resource", "Switch tab"],
  ["e", "Resource", "Edit the spec"],
  ["Esc", "Resource", "Back to the list"],
  ["Ctrl+Enter", "Editor", "Plan"],
] as const;

export function ShortcutHelp({ onClose }: { onClose(): void }): VNode {
  return (
    <Dialog title="Keyboard shortcuts" onClose={onClose}>
      <Table compact columns={["Keys", "Where", "Action"]}>
        {SHORTCUTS.map(([keys, where, action]) => (
          <tr key={keys}>
            <td>
              {keys.split(" ").map((key) => (
                <kbd key={key}>{key}</kbd>
              ))}
            </td>
            <td class="muted">{where}</td>
            <td>{action}</td>
          </tr>
        ))}
      </Table>
      <div class="buttons">
        <button type="button" onClick={onClose}>
          Close
        </button>
      </div>
    </Dialog>
  );
}
