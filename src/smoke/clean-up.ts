// Leaves nothing behind, whether or not the stack still works.
import { CancelSpotFleetRequestsCommand, DeleteLaunchTemplateCommand } from "@aws-sdk/client-ec2";
import { isUnknownTemplate } from "../aws/errors.ts";
import { terminateInstances } from "../aws/instances.ts";
import { messageOf, unlessMissing } from "../client/errors.ts";
import { fleetsOf, hasEnded, instancesOf, lastingFault, TRIAL_TAG, type Trial } from "./trial.ts";

/** What the stage that launches has made by itself. */
export interface Made {
  /** Set before the call, whose reply may be lost. */
  template: boolean;
  /** A listing may not show a new fleet yet. */
  fleetIds: string[];
}

/** Answers what is left, each with its remedy. Each kind of thing gets `timeoutMs`. Never throws. */
export async function cleanUp(trial: Trial, made: Made, timeoutMs: number): Promise<string[]> {
  const removals = [deleteRecord, cancelFleets, ...(made.template ? [endInstances, deleteTemplate] : [])];
  const left: (string | undefined)[] = [];
  for (const removal of removals)
    left.push(await lastingFault(AbortSignal.timeout(timeoutMs), () => removal(trial, made)));
  return left.filter((line) => line !== undefined);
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

async function cancelFleets(trial: Trial, { fleetIds }: Made): Promise<string | undefined> {
  let ids: string[] | undefined;
  let why = "";
  try {
    const fleets = await fleetsOf(trial);
    const unlisted = fleetIds.filter((id) => !fleets.some((fleet) => fleet.SpotFleetRequestId === id));
    ids = [...unlisted, ...fleets.flatMap((fleet) => (hasEnded(fleet) ? [] : (fleet.SpotFleetRequestId ?? [])))];
    if (ids.length === 0) return undefined;
    const cancel = new CancelSpotFleetRequestsCommand({ SpotFleetRequestIds: ids, TerminateInstances: true });
    const [refused] = (await trial.ec2.send(cancel)).UnsuccessfulFleetRequests ?? [];
    if (refused) why = ` (${refused.Error?.Code})`;
  } catch (error) {
    why = ` (${messageOf(error)})`;
  }
  if (!ids)
    return `EC2 could not be asked${why}. Cancel any Spot Fleet tagged spotkeeper:name=${trial.name} or ${TRIAL_TAG}=${trial.name}.`;
  const command = `aws ec2 cancel-spot-fleet-requests --terminate-instances --spot-fleet-request-ids ${ids.join(" ")}`;
  return `EC2 has not confirmed the cancel of ${ids.join(", ")}${why}. Run: ${command}`;
}

async function endInstances(trial: Trial): Promise<string | undefined> {
  let ids: string[] | undefined;
  let why = "";
  try {
    ids = (await instancesOf(trial)).map(({ facts }) => facts.id);
    if (ids.length === 0) return undefined;
    await terminateInstances(trial.ec2, ids);
  } catch (error) {
    why = ` (${messageOf(error)})`;
  }
  if (!ids) return `EC2 could not be asked${why}. Terminate any instance tagged ${TRIAL_TAG}=${trial.name}.`;
  return `Still billed: ${ids.join(", ")}${why}. Run: aws ec2 terminate-instances --instance-ids ${ids.join(" ")}`;
}

async function deleteTemplate({ ec2, name }: Trial): Promise<string | undefined> {
  try {
    await ec2.send(new DeleteLaunchTemplateCommand({ LaunchTemplateName: name }));
    return undefined;
  } catch (error) {
    if (isUnknownTemplate(error)) return undefined;
    const command = `aws ec2 delete-launch-template --launch-template-name ${name}`;
    return `The launch template ${name} is not deleted (${messageOf(error)}) Run: ${command}`;
  }
}
