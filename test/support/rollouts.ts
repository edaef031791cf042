import type { InstanceView } from "../../src/simulator/index.ts";
import { fleet, newStack, OTHER_AMI, type Stack } from "./fleets.ts";
import { SECOND } from "./stack.ts";

const TARGET_GROUP = "arn:aws:elasticloadbalancing:us-east-1:111122223333:targetgroup/web/0123456789abcdef";
export const BALANCED = { target_group_arns: [TARGET_GROUP] };
const SLOW = { pendingMs: 10 * SECOND, bootMs: 30 * SECOND, targetHealthyMs: 10 * SECOND, targetDrainMs: 20 * SECOND };

export const web = (fields: object = {}, launch: object = {}) =>
  fleet({ target_capacity: 10, ...BALANCED, ...fields }, launch);
export const patched = (fields: object = {}, launch: object = {}) => web(fields, { ami: OTHER_AMI, ...launch });

const units = (instances: InstanceView[]) => instances.reduce((total, one) => total + one.units, 0);

/** A stack on which `spec` is ready, whose instances boot and drain slowly. `seen` follows the simulator's truth. */
export async function serving(spec: object, options: Parameters<typeof newStack>[0] = {}) {
  const stack = await newStack({ scanIntervalSeconds: 60, ...options });
  await stack.apply("web", spec);
  await stack.advance(15 * SECOND);
  stack.control.setTimings(SLOW);
  return Object.assign(stack, watch(stack));
}

function watch(stack: Stack) {
  const alive = () => stack.simulator.instances().filter(({ state }) => state !== "terminated");
  const ready = () => alive().filter((one) => one.ready);
  const seen = { leastReady: units(ready()), mostUnits: 0, mostNew: 0 };
  stack.simulator.onChange(() => {
    seen.leastReady = Math.min(seen.leastReady, units(ready()));
    seen.mostUnits = Math.max(seen.mostUnits, units(alive()));
    seen.mostNew = Math.max(seen.mostNew, alive().filter(({ imageId }) => imageId === OTHER_AMI).length);
  });
  return {
    seen,
    ready,
    first: stack.running().map(({ id }) => id),
    images: () => stack.running().map(({ imageId }) => imageId),
    /** Ended by us while a load balancer still had them. */
    cutOff: () =>
      stack.simulator
        .instances()
        .filter((one) => one.endedWhileRegistered && one.endedBy !== "interruption" && one.endedBy !== "crash"),
    progress: async () => (await stack.get("web")).status.rollout,
  };
}
