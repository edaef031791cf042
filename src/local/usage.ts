export interface FunctionUsage {
  invocations: number;
  /** Wall-clock time on this machine, which says little about time on Lambda. */
  durationMs: number;
  /** Calls by IAM action, such as `ec2:RequestSpotFleet`. */
  actions: Record<string, number>;
}

/** What the stack has used, for checking roles and working out the bill. */
export class Usage {
  functions: Record<string, FunctionUsage> = {};
  httpRequests = 0;
  executions = 0;
  /** As Step Functions bills them: each state entered, each retry, and an execution's start and end. */
  transitions = 0;
  readUnits = 0;
  writeUnits = 0;
  publishedEvents = 0;
  /** Sends, receives and deletes, apart from the polls of an idle queue. */
  queueRequests = 0;
  logBytes = 0;

  countInvocation(name: string, durationMs: number): void {
    const used = this.of(name);
    used.invocations += 1;
    used.durationMs += durationMs;
  }

  countAction(name: string, action: string): void {
    const { actions } = this.of(name);
    actions[action] = (actions[action] ?? 0) + 1;
  }

  reset(): void {
    Object.assign(this, new Usage());
  }

  private of(name: string): FunctionUsage {
    this.functions[name] ??= { invocations: 0, durationMs: 0, actions: {} };
    return this.functions[name];
  }
}
