import type { StartingPorts } from "../reconcile/lease.ts";
import { draftOf, note } from "../store/draft.ts";
import { hasSettled, type ResourceRecord } from "../store/record.ts";
import { readRecord, untilWritten } from "../store/records.ts";
import { assess, isRetry, type Proposal } from "./assess.ts";
import { type Command, checkPreconditions, newRecord, nextGeneration, saveAndStart } from "./command.ts";

export interface Submitted {
  record: ResourceRecord;
  changed: boolean;
}

export function submit(ports: StartingPorts, command: Command, proposal: Proposal): Promise<Submitted> {
  const { kind, name, caller } = command;
  const freshUid = ports.randomId();
  return untilWritten(command, async () => {
    const old = await readRecord(ports.table, command);
    checkPreconditions(command, old);
    const { isDesired, decision } = await assess(ports, old, proposal);
    if (old && isDesired && !isRetry(old)) {
      if (decision.action === "none" && hasSettled(old)) return { record: old, changed: false };
      // There is drift to undo, or work whose execution may have died: do not leave it to the next scan.
      const record = await saveAndStart(ports, old, draftOf(old, ports.now()));
      return record && { record, changed: false };
    }

    const identity = { kind, name, uid: old?.uid ?? freshUid };
    const spec = await ports.documents.putSpec(identity, proposal.spec, proposal.userData);
    const now = ports.now();
    const draft = draftOf(
      old ?? newRecord(identity, { generation: 1, spec, at: now, by: caller, cause: "submit" }),
      now,
    );
    if (old) nextGeneration(draft, spec, "submit", caller);
    else note(draft, "Submitted", `${caller} submitted generation 1.`);
    const record = await saveAndStart(ports, old, draft);
    return record && { record, changed: true };
  });
}
