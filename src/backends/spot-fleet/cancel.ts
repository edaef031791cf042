import { CancelSpotFleetRequestsCommand } from "@aws-sdk/client-ec2";
import type { Ec2 } from "../../aws/ec2.ts";
import { answerTo, cancelMeaning, safeText } from "../../aws/errors.ts";
import type { Answer } from "../../model/backend.ts";

export async function cancelSpotFleet(ec2: Ec2, id: string, terminate: boolean): Promise<Answer> {
  const command = new CancelSpotFleetRequestsCommand({ SpotFleetRequestIds: [id], TerminateInstances: terminate });
  const answer = await answerTo(ec2.send(command));
  if (answer.is !== "done") return answer;
  const { SuccessfulFleetRequests = [], UnsuccessfulFleetRequests = [] } = answer.value;
  if (SuccessfulFleetRequests.some((fleet) => fleet.SpotFleetRequestId === id)) return answer;
  // A refusal arrives inside a successful reply.
  const error = UnsuccessfulFleetRequests.find((fleet) => fleet.SpotFleetRequestId === id)?.Error;
  const message = safeText(error?.Message ?? `EC2's reply does not mention ${id}.`);
  return {
    is: "refused",
    meaning: cancelMeaning(error?.Code),
    cause: { reason: error?.Code ?? "CancelNotConfirmed", message },
  };
}
