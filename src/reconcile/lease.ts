// One execution at a time works on a resource. The lease is taken in the same write that gives it work to do.
import { startExecution, type Workflow } from "../aws/executions.ts";
import { type Draft, draftOf, warn } from "../store/draft.ts";
import type { ResourceRecord } from "../store/record.ts";
import { readRecord, saveDraft, untilWritten } from "../store/records.ts";
import type { Ports } from "../workflow/ports.ts";

export type StartingPorts = Ports & { workflow: Workflow };

/** Urgent work takes the lease from a holder that is only waiting. Any other holder sees the work at its next write. */
export function requireLease({ record, now }: Draft, randomId: string, urgent: boolean): void {
  if (record.lease && !(urgent && record.lease.resting)) return;
  record.lease = { execution: `${record.name.slice(0, 55)}-${randomId.slice(0, 20)}`, since: now, step: "Validate" };
}

/** Starts the lease's execution if it never began, and replaces it if it ended without letting go. */
export async function ensureRunning(ports: StartingPorts, leased: ResourceRecord): Promise<void> {
  const execution = leased.lease?.execution;
  if (!execution || (await startExecution(ports.workflow, leased, execution)) === "running") return;

  const renewed = await untilWritten(leased, async () => {
    const record = await readRecord(ports.table, leased);
    if (record?.lease?.execution !== execution) return null;
    const draft = draftOf(record, ports.now());
    draft.record.lease = undefined;
    requireLease(draft, ports.randomId(), true);
    warn(draft, "Restarted", `The execution ${execution} ended before its work was done. Another takes over.`);
    return saveDraft(ports, record, draft);
  });
  if (renewed?.lease) await startExecution(ports.workflow, renewed, renewed.lease.execution);
}
