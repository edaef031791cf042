// The one switch: pausing and resuming the whole stack.
import pMap from "p-map";
import { followStack } from "../core/pause.ts";
import { hasSettled } from "../core/status/phase.ts";
import type { Resource } from "../model/resource.ts";
import type { StackState } from "../model/stack.ts";
import { describeError } from "../runtime/log.ts";
import { recordPages, untilWritten } from "../store/records.ts";
import { pauseStack, resumeStack } from "../store/stack.ts";
import { type CommandPorts, saveAndStart } from "./command.ts";

// Well inside the API's timeout.
const WAKE_BUDGET_MS = 15_000;

export function pauseAll(ports: CommandPorts, by: string, reason: string | undefined): Promise<StackState> {
  const about = { kind: "The stack", name: ports.stackName };
  return untilWritten(about, () => pauseStack(ports, { by, reason, at: ports.now() }));
}

export async function resumeAll(ports: CommandPorts, by: string): Promise<StackState> {
  const stack = await untilWritten({ kind: "The stack", name: ports.stackName }, () => resumeStack(ports, by));
  try {
    await wakeWaiting(ports, stack);
  } catch (error) {
    // The pause is over, so the command is accepted. The next scan starts the work.
    ports.log.error("Could not start what was waiting", { error: describeError(error) });
  }
  return stack;
}

/** Saves the work that was held up from waiting for a scan. */
async function wakeWaiting(ports: CommandPorts, stack: StackState): Promise<void> {
  const deadline = ports.now() + WAKE_BUDGET_MS;
  const isWaiting = (record: Resource): boolean =>
    record.pausedWithStack !== undefined && (!hasSettled(record) || Boolean(record.drift || record.rollout));
  const wake = (record: Resource): unknown =>
    ports.now() < deadline && saveAndStart(ports, record, followStack(record, stack, ports.now()));
  for (const kind of ["fleet", "instance"] as const) {
    for await (const { items } of recordPages(ports.table, kind)) {
      await pMap(items.filter(isWaiting), wake, { concurrency: 16 });
      if (ports.now() >= deadline) return;
    }
  }
}
