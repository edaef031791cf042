import { startExecution, type Workflow } from "../aws/executions.ts";
import { type Resource, warn } from "../model/resource.ts";
import type { Ports } from "../store/ports.ts";
import { readRecord, saveRecord, untilWritten } from "../store/records.ts";
import { leased, released } from "./lease.ts";
import { firstState } from "./state.ts";

export type StartingPorts = Ports & { workflow: Workflow };

/** Starts the lease's execution if it never began, and replaces it if it ended without letting go. */
export async function ensureRunning(ports: StartingPorts, resource: Resource): Promise<void> {
  const start = (execution: string): Promise<"running" | "closed"> =>
    startExecution(ports.workflow, execution, firstState(resource, execution));
  const execution = resource.lease?.execution;
  if (!execution || (await start(execution)) === "running") return;

  const renewed = await untilWritten(resource, async () => {
    const stored = await readRecord(ports.table, resource);
    if (stored?.lease?.execution !== execution) return null;
    const taken = leased(released(stored), "urgent", ports.randomId(), ports.now());
    const message = `The execution ${execution} ended before its work was done. Another takes over.`;
    return saveRecord(ports, stored, warn(taken, "Restarted", message));
  });
  if (renewed?.lease) await start(renewed.lease.execution);
}
