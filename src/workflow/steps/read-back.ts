import type { ScalingClients } from "../../aws/autoscaling.ts";
import { type Ec2Readers, takeInventory } from "../inventory.ts";
import { type PricingPorts, readPricing } from "../pricing.ts";
import { readScaling } from "../read-scaling.ts";
import type { StepResult } from "../state.ts";
import type { Work } from "../step.ts";
import { type DecidingPorts, decide } from "./decide.ts";

/** The decision once more, now with the instances in view. No resource settles without that. */
export function readBack(
  ports: DecidingPorts & Ec2Readers & PricingPorts & ScalingClients,
  work: Work,
): Promise<StepResult> {
  return decide(ports, work, async (resource, spec, reading) => {
    if (resource.deleting) return { inventory: await takeInventory(ports, resource, spec) };
    const [inventory, scaling] = await Promise.all([
      takeInventory(ports, resource, spec),
      readScaling(ports, resource, spec),
    ]);
    const pricing = await readPricing(ports, [[resource, reading]], inventory, spec);
    return { inventory: { ...inventory, scaling }, pricing };
  });
}
