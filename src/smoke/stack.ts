// Changes the trial's resource through the stack. Each function throws if the change fails, or when `signal` aborts.
import type { SpotFleetRequestConfig } from "@aws-sdk/client-ec2";
import type { Plan, Resource } from "../api/model.ts";
import { fleetsOf, hasEnded, lastingFault, type Trial } from "./trial.ts";

interface Submission {
  title: string;
  action: Plan["action"];
  spec: object;
}

/** Answers the id of the fleet that serves afterwards. A write in flight is always awaited. */
export async function submit(
  { client, name }: Trial,
  { title, action, spec }: Submission,
  signal: AbortSignal,
): Promise<string> {
  signal.throwIfAborted();
  const plan = await client.fleets.plan(name, spec);
  if (plan.action !== action) throw new Error(`${title}: the plan is ${plan.action}, not ${action}.`);
  const { resource } = await client.fleets.put(name, spec, { ifMatch: plan.etag });
  const { outcome, resource: settled } = await client.waitUntilSettled(resource, { signal });
  const id = settled?.status.id;
  if (outcome !== "active" || !id) throw new Error(`${title}: ${whyNot(outcome, settled)}`);
  return id;
}

export async function remove(trial: Trial, title: string, signal: AbortSignal): Promise<void> {
  const { resource: deleting } = await trial.client.fleets.delete(trial.name);
  const { outcome, resource } = await trial.client.waitUntilSettled(deleting, { signal });
  if (outcome !== "deleted") throw new Error(`${title}: ${whyNot(outcome, resource)}`);
  await confirm(title, signal, async () => otherFleetIn(await fleetsOf(trial), undefined));
  trial.say(`ok  ${title}`);
}

export async function confirm(
  title: string,
  signal: AbortSignal,
  find: () => Promise<string | undefined>,
): Promise<void> {
  const fault = await lastingFault(signal, find);
  if (fault) throw new Error(`${title}: the stack reports success, but ${fault}.`);
}

export function otherFleetIn(
  fleets: readonly SpotFleetRequestConfig[],
  serving: string | undefined,
): string | undefined {
  const other = fleets.find((fleet) => fleet.SpotFleetRequestId !== serving && !hasEnded(fleet));
  return other && `${other.SpotFleetRequestId} is still ${other.SpotFleetRequestState}`;
}

function whyNot(outcome: string, resource: Resource | null): string {
  const ready = resource?.status.conditions.find((condition) => condition.type === "Ready");
  const cause = resource?.status.failure ?? ready;
  return `the outcome is ${outcome}.${cause ? ` ${cause.reason}: ${cause.message}` : ""}`;
}
