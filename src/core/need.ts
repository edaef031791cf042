import type { Task } from "../model/task.ts";

/** What one part of a resource asks for. With none of these, it asks for nothing. */
export interface Need {
  /** A step that should run now. */
  task?: Task;
  /** When to look again. */
  wakeAt?: number;
  /** The resource cannot settle yet, though there may be nothing to do for it now. */
  unsettled?: boolean;
}

export const READ_BACK: Need = { task: { step: "ReadBack" } };
