// Each of these calls can be made again with no harm.
import {
  DeleteScalingPolicyCommand,
  DeregisterScalableTargetCommand,
  PutScalingPolicyCommand,
  PutScheduledActionCommand,
  RegisterScalableTargetCommand,
  TagResourceCommand,
} from "@aws-sdk/client-application-auto-scaling";
import { DeleteAlarmsCommand, PutMetricAlarmCommand, type PutMetricAlarmInput } from "@aws-sdk/client-cloudwatch";
import { OWN_FLEET, type ScalingPolicy, type ScheduledAction, type TargetSettings } from "../model/scaling.ts";
import type { Tags } from "../model/tags.ts";
import { rebound, type ScalingClients, targetOf } from "./autoscaling.ts";

export async function registerTarget(
  { autoscaling }: ScalingClients,
  fleetId: string,
  { min, max, suspended }: TargetSettings,
  tags: Tags | undefined,
): Promise<void> {
  const SuspendedState = {
    DynamicScalingInSuspended: suspended.scaleIn,
    DynamicScalingOutSuspended: suspended.scaleOut,
    ScheduledScalingSuspended: suspended.scheduled,
  };
  const { ScalableTargetARN: ResourceARN } = await autoscaling.send(
    new RegisterScalableTargetCommand({ ...targetOf(fleetId), MinCapacity: min, MaxCapacity: max, SuspendedState }),
  );
  // Registering refuses tags for a target that exists, as it does after a lost answer.
  if (tags && ResourceARN) await autoscaling.send(new TagResourceCommand({ ResourceARN, Tags: tags }));
}

export async function putPolicy(clients: ScalingClients, fleetId: string, policy: ScalingPolicy): Promise<void> {
  const { name, definition, alarms } = rebound(policy, OWN_FLEET, fleetId);
  const { PolicyARN: arn = "" } = await clients.autoscaling.send(
    new PutScalingPolicyCommand({ ...definition, ...targetOf(fleetId), PolicyName: name }),
  );
  for (const alarm of alarms) {
    const { FiresOn: lists = ["AlarmActions"], ...settings } = alarm.definition as { FiresOn?: string[] };
    const actions = Object.fromEntries(lists.map((list) => [list, [arn]]));
    const input = { ...settings, ...actions, AlarmName: alarm.name, ActionsEnabled: true };
    await clients.cloudwatch.send(new PutMetricAlarmCommand(input as PutMetricAlarmInput));
  }
}

export async function putScheduledAction(
  { autoscaling }: ScalingClients,
  fleetId: string,
  { name, definition }: ScheduledAction,
  now: number,
): Promise<void> {
  const future = (time: unknown): Date | undefined =>
    Date.parse(String(time)) > now ? new Date(String(time)) : undefined;
  const times = { StartTime: future(definition.StartTime), EndTime: future(definition.EndTime) };
  await autoscaling.send(
    new PutScheduledActionCommand({ ...definition, ...times, ...targetOf(fleetId), ScheduledActionName: name }),
  );
}

/** One at a time, since a name that is unknown may fail the whole call. */
export function deleteAlarm({ cloudwatch }: ScalingClients, name: string): Promise<void> {
  return unlessGone(cloudwatch.send(new DeleteAlarmsCommand({ AlarmNames: [name] })));
}

export function deletePolicy({ autoscaling }: ScalingClients, fleetId: string, name: string): Promise<void> {
  return unlessGone(autoscaling.send(new DeleteScalingPolicyCommand({ ...targetOf(fleetId), PolicyName: name })));
}

export function deregisterTarget({ autoscaling }: ScalingClients, fleetId: string): Promise<void> {
  return unlessGone(autoscaling.send(new DeregisterScalableTargetCommand(targetOf(fleetId))));
}

async function unlessGone(call: Promise<unknown>): Promise<void> {
  try {
    await call;
  } catch (error) {
    if (!(error instanceof Error && /^(Object|Resource)NotFound/.test(error.name))) throw error;
  }
}
