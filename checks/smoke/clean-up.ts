// Leaves nothing behind, whether or not the stack still works.
import { CancelSpotFleetRequestsCommand } from "@aws-sdk/client-ec2";
import { messageOf, unlessMissing } from "../../src/client/errors.ts";
import { fleetsOf, hasEnded, lastingFault, type Trial } from "./trial.ts";

/** Answers what is left, each with its remedy. The stack and then EC2 get `timeoutMs` each. Never throws. */
export async function cleanUp(trial: Trial, timeoutMs: number): Promise<string[]> {
  const record = await lastingFault(AbortSignal.timeout(timeoutMs), () => deleteRecord(trial));
  const fleets = await lastingFault(AbortSignal.timeout(timeoutMs), () => cancelFleets(trial));
  return [record, fleets].filter((left) => left !== undefined);
}

async function deleteRecord({ client, name }: Trial): Promise<string | undefined> {
  const remedy = `Run: spotkeeper delete ${name}`;
  try {
    const found = await unlessMissing(client.fleets.get(name));
    if (!found) return undefined;
    if (found.resource.status.phase !== "deleting") await unlessMissing(client.fleets.delete(name));
    return `The stack has not finished deleting ${name}. ${remedy}`;
  } catch (error) {
    return `The stack may still hold ${name} (${messageOf(error)}) ${remedy}`;
  }
}

async function cancelFleets(trial: Trial): Promise<string | undefined> {
  let ids: string[] | undefined;
  let why = "";
  try {
    ids = (await fleetsOf(trial)).flatMap((fleet) => (hasEnded(fleet) ? [] : (fleet.SpotFleetRequestId ?? [])));
    if (ids.length === 0) return undefined;
    const cancel = new CancelSpotFleetRequestsCommand({ SpotFleetRequestIds: ids, TerminateInstances: true });
    const [refused] = (await trial.ec2.send(cancel)).UnsuccessfulFleetRequests ?? [];
    if (refused) why = ` (${refused.Error?.Code})`;
  } catch (error) {
    why = ` (${messageOf(error)})`;
  }
  if (!ids) return `EC2 could not be asked${why}. Cancel any Spot Fleet tagged spotkeeper:name=${trial.name}.`;
  const command = `aws ec2 cancel-spot-fleet-requests --terminate-instances --spot-fleet-request-ids ${ids.join(" ")}`;
  return `EC2 has not confirmed the cancel of ${ids.join(", ")}${why}. Run: ${command}`;
}
