import type { Action } from "./api.ts";
import { Ec2Error, LostReply } from "./errors.ts";
import type { FaultRule, Undo } from "./types.ts";

export const THROTTLED = { code: "RequestLimitExceeded", message: "Request limit exceeded." };

export interface Fault {
  error: Error;
  takesEffect: boolean;
}

export class Faults {
  private readonly rules = new Set<{ rule: FaultRule; matched: number; fired: number }>();

  add(rule: FaultRule): Undo {
    const entry = { rule, matched: 0, fired: 0 };
    this.rules.add(entry);
    return () => void this.rules.delete(entry);
  }

  clear(): void {
    this.rules.clear();
  }

  /** The fault this call meets. Every matching rule counts the call; the oldest that is due fires. */
  next(action: Action, input: unknown): Fault | undefined {
    let fault: Fault | undefined;
    for (const entry of this.rules) {
      const { action: actions = action, matches, every = 1, count = Number.POSITIVE_INFINITY } = entry.rule;
      if (entry.fired >= count) {
        this.rules.delete(entry);
      } else if ([actions].flat().includes(action) && (matches?.(action, input) ?? true)) {
        if (++entry.matched % every !== 0 || fault) continue;
        entry.fired++;
        fault = faultOf(entry.rule);
      }
    }
    return fault;
  }
}

function faultOf({ code = "InternalError", message, status, when, lostReply }: FaultRule): Fault {
  if (lostReply) return { error: new LostReply(), takesEffect: when !== "before" };
  const usual = code === THROTTLED.code ? THROTTLED.message : `The request failed with ${code}.`;
  return { error: new Ec2Error(code, message ?? usual, status), takesEffect: when === "after" };
}
