// An override of a fleet's capacity. It makes no generation, so it outlasts later submissions.
import { cleared, overridden } from "../core/capacity/override.ts";
import { isResizable, traitsAmong } from "../model/backend.ts";
import type { Resource } from "../model/resource.ts";
import { policyOf } from "../spec/index.ts";
import { type Command, type CommandPorts, changeResource } from "./command.ts";
import { Refusal } from "./refusal.ts";

export function scale(ports: CommandPorts, command: Command, total: number, forMs?: number): Promise<Resource> {
  const { name, caller: by } = command;
  return changeResource(ports, command, (resource, desired) => {
    if (resource.deleting) throw new Refusal("conflict", `${name} is being deleted. Apply a spec to keep it.`);
    if (!isResizable(traitsAmong(ports.backends)(desired)))
      throw new Refusal("conflict", `EC2 can resize only a fleet of type maintain. To stop ${name}, delete it.`);
    const at = ports.now();
    return overridden(resource, { total, by, at, until: forMs && at + forMs });
  });
}

export function clearScale(ports: CommandPorts, command: Command): Promise<Resource> {
  return changeResource(ports, command, (resource, desired) => cleared(resource, policyOf(desired), command.caller));
}
