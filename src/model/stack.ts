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

/** How far the scan's reads of EC2 reach. Each time is that of a scan's start. */
export interface Coverage {
  /** The last that read EC2 for every resource that no execution held, but for those in `missed`. */
  readAt?: number;
  /** The last that could not read EC2. */
  failedAt?: number;
  /** By `KIND/NAME`: the last that did get through that resource. */
  missed?: Record<string, number>;
}
