import type { StartingPorts } from "../reconcile/lease.ts";
import { draftOf, note } from "../store/draft.ts";
import { hasSettled, type ResourceRecord } from "../store/record.ts";
import { readRecord, untilWritten } from "../store/records.ts";
import { assess, isRetry, type Proposal } from "./assess.ts";
import { type Command, checkPreconditions, createResource, nextGeneration, saveAndStart } from "./command.ts";

export interface Submitted {
  record: ResourceRecord;
  changed: boolean;
}

export function submit(ports: StartingPorts, command: Command, proposal: Proposal): Promise<Submitted> {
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
    const record = await (old ? revise(ports, old, command, proposal) : create(ports, command, proposal));
    return record && { record, changed: true };
  });
}

async function revise(
  ports: StartingPorts,
  old: ResourceRecord,
  { caller }: Command,
  { spec, userData }: Proposal,
): Promise<ResourceRecord | undefined> {
  const hash = await ports.documents.putSpec(old, spec, userData);
  const draft = draftOf(old, ports.now());
  nextGeneration(draft, hash, "submit", caller);
  return saveAndStart(ports, old, draft);
}

function create(
  ports: StartingPorts,
  { kind, name, caller }: Command,
  proposal: Proposal,
): Promise<ResourceRecord | undefined> {
  return createResource(
    ports,
    { kind, name, uid: ports.randomId() },
    proposal,
    { by: caller, cause: "submit" },
    (draft) => {
      note(draft, "Submitted", `${caller} submitted generation 1.`);
    },
  );
}
