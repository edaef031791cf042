// What holds for the whole stack.

export interface StackPause {
  by: string;
  at: number;
  reason?: string;
  /** The stack paused itself, because its table is not the one that its records were written in. */
  restored?: true;
}

export interface StackState {
  pause?: StackPause;
  /** Who ended the last pause. */
  resumedBy?: string;
}
