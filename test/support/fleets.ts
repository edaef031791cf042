import { afterEach } from "vitest";
import type { Resource } from "../../src/api/model.ts";
import { startTestStack, type TestStack, type TestStackOptions } from "./stack.ts";

export const ROLE = "arn:aws:iam::111122223333:role/fleet-role";
export const AMI = "ami-0aaaaaaaaaaaaaaa1";
export const OTHER_AMI = "ami-0aaaaaaaaaaaaaaa2";
export const SUBNET_A = "subnet-0123456789abcde0a";
export const SUBNET_B = "subnet-0123456789abcde0b";
export const GROUP = "sg-0123456789abcdef1";
export const TEMPLATE = "lt-0123456789abcdef1";

const WRITES = /^(Request|Modify|Cancel|CreateTags|DeleteTags|Terminate|Deregister|Register|Update)/;

/** A fleet of two, with `launch` merged into its one specification. */
export function fleet(fields: object = {}, launch: object = {}) {
  return {
    iam_fleet_role: ROLE,
    target_capacity: 2,
    launch_specification: [{ ami: AMI, instance_type: "m5.large", ...launch }],
    ...fields,
  };
}

export function templateFleet(
  fields: object = {},
  overrides: object[] = [{ instance_type: "m5.large" }],
  version = "1",
) {
  return {
    iam_fleet_role: ROLE,
    target_capacity: 2,
    launch_template_config: [{ launch_template_specification: { id: TEMPLATE, version }, overrides }],
    ...fields,
  };
}

/** A fleet of two, with `template` merged into a launch template that it owns. */
export function owningFleet(fields: object = {}, template: object = {}) {
  const launch_template = { ami: AMI, instance_type: "m5.large", ...template };
  return { iam_fleet_role: ROLE, target_capacity: 2, launch_template_config: [{ launch_template }], ...fields };
}

const open: TestStack[] = [];
afterEach(async () => {
  for (const stack of open.splice(0)) await stack.close();
});

/** A stack that is closed after the test, with questions that go to EC2 rather than to our own record. */
export async function newStack(options?: TestStackOptions) {
  const stack = await startTestStack(options);
  open.push(stack);
  const { simulator } = stack;
  // Most tests act on instances the moment they are counted. Those about booting set their own delays.
  simulator.control.setTimings({ pendingMs: 0, bootMs: 0 });
  const running = () => simulator.instances().filter((instance) => instance.state === "running");
  return Object.assign(stack, {
    control: simulator.control,
    running,
    live: () => simulator.fleets().filter((one) => ["submitted", "active", "modifying"].includes(one.state)),
    writes: () => simulator.calls.filter((call) => WRITES.test(call.action)).map((call) => call.action),
    // biome-ignore lint/suspicious/noExplicitAny: a test asserts on whatever was sent
    sent: (action: string): any[] => simulator.calls.filter((call) => call.action === action).map((call) => call.input),
    /** The fewest instances that ever run from now on. */
    watchCapacity() {
      const low = { least: running().length };
      simulator.onChange(() => {
        low.least = Math.min(low.least, running().length);
      });
      return low;
    },
    async reconcile(name: string, times = 1) {
      for (let round = 0; round < times; round++) {
        await stack.api("POST", `/${options?.kind ?? "fleet"}s/${name}/reconcile`);
        await stack.idle();
        await stack.scan();
        await stack.idle();
      }
      return stack.get(name);
    },
    async reasons(name: string): Promise<string[]> {
      const { body } = await stack.api("GET", `/${options?.kind ?? "fleet"}s/${name}/events?limit=1000`);
      return body.items.map((event: { reason: string }) => event.reason);
    },
  });
}

export function condition(resource: Resource, type: string) {
  return resource.status.conditions.find((one) => one.type === type);
}

export function idOf(resource: Resource) {
  if (!resource.status.id) throw new Error(`${resource.name} has no fleet: ${JSON.stringify(resource.status)}`);
  return resource.status.id;
}

export type Stack = Awaited<ReturnType<typeof newStack>>;

/** Cancels a fleet behind our back. */
export function cancelOutside(stack: Stack, id: string, TerminateInstances = true) {
  stack.simulator.call("CancelSpotFleetRequests", { SpotFleetRequestIds: [id], TerminateInstances });
}

export function resizeOutside(stack: Stack, SpotFleetRequestId: string, TargetCapacity: number) {
  stack.simulator.call("ModifySpotFleetRequest", { SpotFleetRequestId, TargetCapacity });
}

/** These calls answer with nothing, until the function that this returns is called. */
export const blackOut = (stack: Stack, actions = /^DescribeSpotFleetRequests$/) =>
  stack.aroundCall(async (call, run) => (actions.test(call.action) ? {} : run()));
