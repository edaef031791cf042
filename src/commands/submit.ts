import { submitted, urged } from "../core/commands.ts";
import { hasSettled } from "../core/status/phase.ts";
import { note, type Resource } from "../model/resource.ts";
import { newUid } from "../model/tags.ts";
import { readRecord, saveRecord, untilWritten } from "../store/records.ts";
import { type Command, type CommandPorts, checkPreconditions, createResource, saveAndStart } from "./command.ts";
import { inSet, type SetRequest, setAfter } from "./membership.ts";
import { isRetry, preview } from "./preview.ts";
import type { Proposal } from "./proposal.ts";

export interface SubmitCommand extends Command, SetRequest {
  /** Kept on the revision, if this makes one. */
  message?: string;
}

export interface Submitted {
  resource: Resource;
  changed: boolean;
}

export function submit(ports: CommandPorts, command: SubmitCommand, proposal: Proposal): Promise<Submitted> {
  return untilWritten(command, async () => {
    const old = await readRecord(ports.table, command);
    checkPreconditions(command, old);
    const member = old && inSet(old, setAfter(command, old.set, command), command.caller);
    const { isDesired, decision } = await preview(ports, command, old, proposal);
    if (member && isDesired && !isRetry(member)) {
      const isIdle = decision.action === "none" && hasSettled(member);
      // Otherwise there is drift to undo, or work whose execution may have died: do not leave it to the next scan.
      const resource = await (isIdle ? saveRecord(ports, old, member) : saveAndStart(ports, old, urged(member)));
      return resource && { resource, changed: false };
    }
    const resource = member
      ? await saveAndStart(ports, old, await revised(ports, member, command, proposal))
      : await create(ports, command, proposal);
    return resource && { resource, changed: true };
  });
}

async function revised(
  ports: CommandPorts,
  resource: Resource,
  { caller, message }: SubmitCommand,
  { spec, userData }: Proposal,
): Promise<Resource> {
  const hash = await ports.documents.putSpec(resource, spec, userData);
  return withMessage(submitted(resource, hash, { by: caller, cause: "submit", at: ports.now() }), message);
}

function create(
  ports: CommandPorts,
  { kind, name, caller, set, message }: SubmitCommand,
  proposal: Proposal,
): Promise<Resource | undefined> {
  return createResource(
    ports,
    { kind, name, uid: newUid(ports.randomId(), ports.stackName) },
    proposal,
    { by: caller, cause: "submit" },
    (resource) => note(withMessage({ ...resource, set }, message), "Submitted", `${caller} submitted generation 1.`),
  );
}

function withMessage(resource: Resource, message: string | undefined): Resource {
  return { ...resource, desired: { ...resource.desired, message } };
}
