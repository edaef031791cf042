// The commands that take no spec.

import { deleted, submitted } from "../core/commands.ts";
import { followStack, paused, releaseAdvice, resumed } from "../core/pause.ts";
import { deleteFailure } from "../core/status/failure.ts";
import { withoutPause } from "../lib/etag.ts";
import { isReleaseFinal, type Resource, type Submission } from "../model/resource.ts";
import { findRevision } from "../model/revisions.ts";
import type { StackState } from "../model/stack.ts";
import { policyOf } from "../spec/index.ts";
import { type Command, type CommandPorts, changeResource, checkPreconditions } from "./command.ts";
import { checkMayPrune } from "./membership.ts";
import { preview } from "./preview.ts";
import { checkMayDelete } from "./protection.ts";
import { invalidField, Refusal } from "./refusal.ts";
import { newestFirst } from "./revisions.ts";

/** With a `set` it is a prune, which deletes only a member of that set. */
export function remove(ports: CommandPorts & { stack: StackState }, command: Command, set?: string): Promise<Resource> {
  return changeResource(ports, { ...command, ifMatch: undefined }, (resource, desired) => {
    const now = ports.now();
    const followed = followStack(resource, ports.stack, now);
    checkPreconditions(
      { ...command, ifMatch: command.ifMatch && withoutPause(command.ifMatch, followed.paused === true) },
      resource,
    );
    if (set !== undefined) checkMayPrune(followed, set);
    checkMayDelete(command, desired);
    return deleted(resource, command.caller, deleteFailure(resource, policyOf(desired), now) !== undefined, now);
  });
}

/** Looks at EC2 now. It does not try a failed generation again; submitting its spec again does. */
export function reconcile(ports: CommandPorts, command: Command): Promise<Resource> {
  return changeResource(ports, command, (resource) => ({ ...resource, promptedAt: ports.now() }));
}

export function pause(
  ports: CommandPorts & { stack: StackState },
  command: Command,
  reason?: string,
): Promise<Resource> {
  return changeResource(ports, command, (resource) =>
    paused(followStack(resource, ports.stack, ports.now()), command.caller, reason),
  );
}

export function resume(ports: CommandPorts & { stack: StackState }, command: Command): Promise<Resource> {
  return changeResource(ports, command, (resource) => {
    if (isReleaseFinal(resource))
      throw new Refusal("conflict", `${resource.name} is being released. ${releaseAdvice(resource)}`);
    return resumed(followStack(resource, ports.stack, ports.now()), command.caller, ports.now());
  });
}

export function taint(ports: CommandPorts, command: Command): Promise<Resource> {
  return changeResource(ports, command, (resource) => {
    if (resource.deleting) throw new Refusal("conflict", `${command.name} is being deleted. Apply a spec to keep it.`);
    return resubmit(ports, command, resource, resource.desired.spec, "taint");
  });
}

export function rollback(ports: CommandPorts, command: Command, generation: number | undefined): Promise<Resource> {
  const refuse = (why: string): Refusal =>
    generation === undefined ? new Refusal("conflict", why) : invalidField("generation", why);
  return changeResource(ports, command, async (resource) => {
    const revisions = newestFirst(ports.table, resource, generation);
    const proven = resource.failure && resource.provenAt;
    const revision = await findRevision(command.name, revisions, generation, refuse, proven);
    return resubmit(ports, command, resource, revision.spec, "rollback");
  });
}

async function resubmit(
  ports: CommandPorts,
  command: Command,
  resource: Resource,
  hash: string,
  cause: Submission["cause"],
): Promise<Resource> {
  const spec = (await ports.documents.loadSpecs([[resource, hash]]))(hash);
  // Refuses, for one, a spec that has expired since.
  await preview(ports, command, resource, { spec, userData: {} }, cause);
  return submitted(resource, hash, { by: command.caller, cause, at: ports.now() });
}
