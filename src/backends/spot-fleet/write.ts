import {
  ModifySpotFleetRequestCommand,
  RequestSpotFleetCommand,
  type SpotFleetRequestConfigData,
} from "@aws-sdk/client-ec2";
import type { Ec2 } from "../../aws/ec2.ts";
import { answerTo } from "../../aws/errors.ts";
import type { Answer, Writer } from "../../model/backend.ts";
import { type FleetSpec, type Settings, toFleetConfig, toFleetModification } from "../../spec/index.ts";
import { forStoring, sendStored } from "../request.ts";

interface Stored {
  fleet: SpotFleetRequestConfigData;
}

export function spotFleetWriter(ec2: Ec2): Writer {
  return {
    build: (spec, ClientToken, rootDevices): Stored => ({
      fleet: { ...withEmptyPrices(toFleetConfig(spec as FleetSpec, forStoring(rootDevices))), ClientToken },
    }),
    request: (built, userData) =>
      sendStored<Stored>(built, userData, async ({ fleet }) => {
        return (await ec2.send(new RequestSpotFleetCommand({ SpotFleetRequestConfig: fleet }))).SpotFleetRequestId;
      }),
    modify: (id, settings) => modify(ec2, id, settings),
    configure: (id) => Promise.reject(new Error(`${id} is in a fleet, and gets all its settings at launch.`)),
  };
}

/**
 * Terraform's provider sends "" for no price, which EC2 echoes, and crashes on reading a launch specification that has
 * none at all (terraform-provider-aws#15239). So we send the same, or nobody could take the fleet to Terraform.
 */
function withEmptyPrices(config: SpotFleetRequestConfigData): SpotFleetRequestConfigData {
  const LaunchSpecifications = config.LaunchSpecifications?.map((launch) => ({ SpotPrice: "", ...launch }));
  return LaunchSpecifications ? { ...config, LaunchSpecifications } : config;
}

async function modify(ec2: Ec2, id: string, settings: Settings): Promise<Answer> {
  const command = new ModifySpotFleetRequestCommand({ SpotFleetRequestId: id, ...toFleetModification(settings) });
  const answer = await answerTo(ec2.send(command));
  if (answer.is !== "done" || answer.value.Return !== false) return answer;
  const message = `EC2 did not accept the change to ${id}, and gave no reason.`;
  return { is: "unknown", cause: { reason: "ModifyNotAccepted", message } };
}
