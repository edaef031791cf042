// One fleet's life, with each step checked at EC2.
import { DescribeSpotFleetInstancesCommand, type SpotFleetRequestConfig } from "@aws-sdk/client-ec2";
import type { Plan, Resource } from "../../src/client/index.ts";
import { fleetsOf, hasEnded, lastingFault, type Trial } from "./trial.ts";

export interface Launch {
  role: string;
  ami: string;
  instanceType: string;
  subnet?: string;
}

interface Stage {
  title: string;
  action: Plan["action"];
  capacity: number;
  strategy: "lowestPrice" | "diversified";
}

/** Dollars an hour. Far below the Spot price of any `large` type, so a target of 1 launches nothing. */
export const PRICE_CAP = "0.001";

const STAGES: readonly Stage[] = [
  { title: "create at capacity 0", action: "create", capacity: 0, strategy: "lowestPrice" },
  { title: "resize to 1", action: "update", capacity: 1, strategy: "lowestPrice" },
  { title: "resize to 0", action: "update", capacity: 0, strategy: "lowestPrice" },
  { title: "replace", action: "replace", capacity: 0, strategy: "diversified" },
];

function specOf({ role, ami, instanceType, subnet }: Launch, { capacity, strategy }: Stage): object {
  return {
    iam_fleet_role: role,
    target_capacity: capacity,
    allocation_strategy: strategy,
    spot_price: PRICE_CAP,
    // If the clean-up has to cancel the fleet itself, the stack must not bring it back.
    drift_policy: "report",
    terminate_instances_on_delete: true,
    launch_specification: [{ ami, instance_type: instanceType, subnet_id: subnet }],
  };
}

/** Throws at the first step that fails, or when `signal` aborts. A write in flight is always awaited. */
export async function runSteps(trial: Trial, launch: Launch, signal: AbortSignal): Promise<void> {
  let previous: string | undefined;
  for (const stage of STAGES) {
    signal.throwIfAborted();
    const spec = specOf(launch, stage);
    const plan = await trial.client.fleets.plan(trial.name, spec);
    if (plan.action !== stage.action)
      throw new Error(`${stage.title}: the plan is ${plan.action}, not ${stage.action}.`);
    const { resource } = await trial.client.fleets.put(trial.name, spec, { ifMatch: plan.etag });
    const { outcome, resource: settled } = await trial.client.waitUntilSettled(resource, { signal });
    const id = settled?.status.id;
    if (outcome !== "active" || !id) throw new Error(`${stage.title}: ${whyNot(outcome, settled)}`);
    if ((id === previous) !== (stage.action === "update")) {
      throw new Error(`${stage.title}: the fleet was ${previous} and is now ${id}.`);
    }
    await confirm(stage.title, signal, async () => faultAtEc2(await fleetsOf(trial), id, stage));
    await checkNothingRuns(trial, id);
    const { action } = await trial.client.fleets.plan(trial.name, spec);
    if (action !== "none") throw new Error(`${stage.title}: the same spec then plans as ${action}.`);
    trial.say(`ok  ${stage.title} (${id})`);
    previous = id;
  }

  const { resource: deleting } = await trial.client.fleets.delete(trial.name);
  const { outcome, resource } = await trial.client.waitUntilSettled(deleting, { signal });
  if (outcome !== "deleted") throw new Error(`delete: ${whyNot(outcome, resource)}`);
  await confirm("delete", signal, async () => strayIn(await fleetsOf(trial), undefined));
  trial.say("ok  delete");
}

function whyNot(outcome: string, resource: Resource | null): string {
  const ready = resource?.status.conditions.find((condition) => condition.type === "Ready");
  const cause = resource?.status.failure ?? ready;
  return `the outcome is ${outcome}.${cause ? ` ${cause.reason}: ${cause.message}` : ""}`;
}

async function confirm(title: string, signal: AbortSignal, find: () => Promise<string | undefined>): Promise<void> {
  const fault = await lastingFault(signal, find);
  if (fault) throw new Error(`${title}: the stack reports success, but ${fault}.`);
}

function faultAtEc2(fleets: readonly SpotFleetRequestConfig[], id: string, stage: Stage): string | undefined {
  const fleet = fleets.find((one) => one.SpotFleetRequestId === id);
  if (!fleet) return `EC2 does not list ${id}`;
  const { TargetCapacity, AllocationStrategy, SpotPrice } = fleet.SpotFleetRequestConfig ?? {};
  const found = [fleet.SpotFleetRequestState, TargetCapacity, AllocationStrategy, Number(SpotPrice)].join(", ");
  const wanted = ["active", stage.capacity, stage.strategy, Number(PRICE_CAP)].join(", ");
  if (found !== wanted) return `the state, capacity, strategy and price of ${id} are ${found}, not ${wanted}`;
  return strayIn(fleets, id);
}

function strayIn(fleets: readonly SpotFleetRequestConfig[], serving: string | undefined): string | undefined {
  const stray = fleets.find((fleet) => fleet.SpotFleetRequestId !== serving && !hasEnded(fleet));
  return stray && `${stray.SpotFleetRequestId} is still ${stray.SpotFleetRequestState}`;
}

async function checkNothingRuns({ ec2 }: Trial, SpotFleetRequestId: string): Promise<void> {
  const { ActiveInstances = [] } = await ec2.send(new DescribeSpotFleetInstancesCommand({ SpotFleetRequestId }));
  const ids = ActiveInstances.map((instance) => instance.InstanceId).join(", ");
  if (ids) throw new Error(`EC2 launched ${ids} in spite of the price cap. Choose a larger --instance-type.`);
}
