import { CancelSpotInstanceRequestsCommand } from "@aws-sdk/client-ec2";
import type { Ec2 } from "../../aws/ec2.ts";
import { answerTo } from "../../aws/errors.ts";
import { instancesWhere, NOT_TERMINATED, terminateInstances } from "../../aws/instances.ts";
import type { Answer } from "../../model/backend.ts";
import { BY_REQUEST_ID } from "./read.ts";

/** The request goes first: a persistent one would answer a termination with a new instance. */
export async function cancelSpotInstance(ec2: Ec2, id: string, terminate: boolean): Promise<Answer> {
  const answer = await answerTo(ec2.send(new CancelSpotInstanceRequestsCommand({ SpotInstanceRequestIds: [id] })));
  return answer.is === "done" && terminate ? answerTo(terminateInstanceOf(ec2, id)) : answer;
}

async function terminateInstanceOf(ec2: Ec2, id: string): Promise<void> {
  const instances = await instancesWhere(ec2, BY_REQUEST_ID, [id], NOT_TERMINATED);
  const ids = instances.filter(({ facts }) => facts.state !== "shutting-down").map(({ facts }) => facts.id);
  await terminateInstances(ec2, ids);
}
