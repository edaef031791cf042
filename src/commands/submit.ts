import { submitted, urged } from "../core/commands.ts";
import { hasSettled } from "../core/status/phase.ts";
import { note, type Resource } from "../model/resource.ts";
import { newUid } from "../model/tags.ts";
import { readRecord, untilWritten } from "../store/records.ts";
import { type Command, type CommandPorts, checkPreconditions, createResource, saveAndStart } from "./command.ts";
import { isRetry, preview } from "./preview.ts";
import type { Proposal } from "./proposal.ts";

export interface Submitted {
  resource: Resource;
  changed: boolean;
}

export function submit(ports: CommandPorts, command: Command, proposal: Proposal): Promise<Submitted> {
  return untilWritten(command, async () => {
    const old = await readRecord(ports.table, command);
    checkPreconditions(command, old);
    const { isDesired, decision } = await preview(ports, command, old, proposal);
    if (old && isDesired && !isRetry(old)) {
      if (decision.action === "none" && hasSettled(old)) return { resource: old, changed: false };
      // There is drift to undo, or work whose execution may have died: do not leave it to the next scan.
      const resource = await saveAndStart(ports, old, urged(old));
      return resource && { resource, changed: false };
    }
    const resource = await (old ? revise(ports, old, command, proposal) : create(ports, command, proposal));
    return resource && { resource, changed: true };
  });
}

async function revise(
  ports: CommandPorts,
  old: Resource,
  { caller }: Command,
  { spec, userData }: Proposal,
): Promise<Resource | undefined> {
  const hash = await ports.documents.putSpec(old, spec, userData);
  return saveAndStart(ports, old, submitted(old, hash, { by: caller, cause: "submit", at: ports.now() }));
}

function create(
  ports: CommandPorts,
  { kind, name, caller }: Command,
  proposal: Proposal,
): Promise<Resource | undefined> {
  return createResource(
    ports,
    { kind, name, uid: newUid(ports.randomId(), ports.stackName) },
    proposal,
    { by: caller, cause: "submit" },
    (resource) => note(resource, "Submitted", `${caller} submitted generation 1.`),
  );
}
