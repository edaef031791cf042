import { type Ec2Readers, takeInventory } from "../inventory.ts";
import type { StepResult } from "../state.ts";
import type { Work } from "../step.ts";
import { type DecidingPorts, decide } from "./decide.ts";

/** The decision once more, now with the instances in view. No resource settles without that. */
export function readBack(ports: DecidingPorts & Ec2Readers, work: Work): Promise<StepResult> {
  return decide(ports, work, async (resource, spec) =>
    resource.deleting ? {} : { inventory: await takeInventory(ports, resource, spec) },
  );
}
