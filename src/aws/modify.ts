import { ModifySpotFleetRequestCommand } from "@aws-sdk/client-ec2";
import { type LaunchTemplateConfig, toTemplateConfigs } from "../spec/index.ts";
import type { Writes } from "../store/record.ts";
import type { Ec2 } from "./ec2.ts";

export async function modifyFleet(
  ec2: Ec2,
  id: string,
  writes: Writes,
  templates: LaunchTemplateConfig[] | undefined,
): Promise<void> {
  const answer = await ec2.send(
    new ModifySpotFleetRequestCommand({
      SpotFleetRequestId: id,
      TargetCapacity: writes.targetCapacity,
      OnDemandTargetCapacity: writes.onDemandTargetCapacity,
      ExcessCapacityTerminationPolicy: writes.excessPolicy === "NoTermination" ? "noTermination" : "default",
      LaunchTemplateConfigs: writes.templates && templates ? toTemplateConfigs(templates) : undefined,
    }),
  );
  if (answer.Return === false) throw new Error(`EC2 did not accept the change to ${id}, and gave no reason.`);
}
