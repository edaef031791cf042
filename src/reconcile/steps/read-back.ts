import type { StepResult, Work } from "../step.ts";
import { takeInventory } from "../take-inventory.ts";
import { type DecidingPorts, lookAndDecide } from "./decide.ts";

/** The decision once more, now with the instances in view. Only this step can settle a resource. */
export function readBack(ports: DecidingPorts, work: Work): Promise<StepResult> {
  return lookAndDecide(ports, work, (record, spec) => takeInventory(ports.ec2, record, spec));
}
