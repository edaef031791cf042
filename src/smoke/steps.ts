// The life of a fleet that launches nothing, with each step checked at EC2.
import { DescribeSpotFleetInstancesCommand, type SpotFleetRequestConfig } from "@aws-sdk/client-ec2";
import type { Plan } from "../api/model.ts";
import { confirm, otherFleetIn, remove, submit } from "./stack.ts";
import { fleetsOf, type Trial } from "./trial.ts";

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
    const spec = specOf(launch, stage);
    const id = await submit(trial, { ...stage, spec }, signal);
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
  await remove(trial, "delete", signal);
}

function faultAtEc2(fleets: readonly SpotFleetRequestConfig[], id: string, stage: Stage): string | undefined {
  const fleet = fleets.find((one) => one.SpotFleetRequestId === id);
  if (!fleet) return `EC2 does not list ${id}`;
  const { TargetCapacity, AllocationStrategy, SpotPrice } = fleet.SpotFleetRequestConfig ?? {};
  const found = [fleet.SpotFleetRequestState, TargetCapacity, AllocationStrategy, Number(SpotPrice)].join(", ");
  const wanted = ["active", stage.capacity, stage.strategy, Number(PRICE_CAP)].join(", ");
  if (found !== wanted) return `the state, capacity, strategy and price of ${id} are ${found}, not ${wanted}`;
  return otherFleetIn(fleets, id);
}

async function checkNothingRuns({ ec2 }: Trial, SpotFleetRequestId: string): Promise<void> {
  const { ActiveInstances = [] } = await ec2.send(new DescribeSpotFleetInstancesCommand({ SpotFleetRequestId }));
  const ids = ActiveInstances.map((instance) => instance.InstanceId).join(", ");
  if (ids) throw new Error(`EC2 launched ${ids} in spite of the price cap. Choose a larger --instance-type.`);
}
