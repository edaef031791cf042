// The local stack on a fake clock, for work that would take hours. Lambdas and AWS calls take no time on it, unless told to.
import { type SimulatedStack, startLocalStack } from "../../src/local/index.ts";
import type { InvocationHook } from "../../src/local/lambdas.ts";
import type { CallHook } from "../../src/local/runtime.ts";
import {
  type Action,
  createSimulator,
  type Input,
  type Simulator,
  type SimulatorOptions,
} from "../../src/simulator/index.ts";
import { useVirtualTime, type VirtualTime } from "../../test/support/virtual-time.ts";
import { ensure } from "../section.ts";
import type { Fleet } from "./workload.ts";

const LONG_LISTINGS: readonly Action[] = [
  "DescribeInstances",
  "DescribeInstanceStatus",
  "DescribeTargetHealth",
  "DescribeVolumes",
];

export interface VirtualStack extends SimulatedStack {
  time: VirtualTime;
  put(fleet: Fleet): Promise<void>;
}

interface Slowness {
  /** How long each call to EC2 takes, and so each page. */
  ec2CallMs?: number;
  aroundInvocation?: InvocationHook;
}

/** The scan runs on its schedule. Nothing else in this process may use timers meanwhile. */
export async function withVirtualStack<T>(
  options: SimulatorOptions,
  work: (stack: VirtualStack) => Promise<T>,
  { ec2CallMs = 0, aroundInvocation }: Slowness = {},
): Promise<T> {
  const time = useVirtualTime(Date.UTC(2030, 0, 1));
  const simulator = createSimulator(options);
  try {
    const local = await time.whileStarting(() =>
      startLocalStack({
        port: 0,
        ec2Port: 0,
        scanAtStart: false,
        overHttp: true,
        simulator,
        aroundCall: delayed(ec2CallMs, listInProcess(simulator)),
        aroundInvocation,
      }),
    );
    return await work({ ...local, time, put: (fleet) => time.finish(put(local, fleet)) }).finally(async () => {
      local.cloud.close();
      await time.quiet();
      await local.close();
    });
  } finally {
    simulator.close();
    time.release();
  }
}

function delayed(ms: number, hook: CallHook): CallHook {
  return async (call, run) => {
    if (ms > 0 && call.service === "ec2") await new Promise((resolve) => setTimeout(resolve, ms));
    return hook(call, run);
  };
}

/** Writing and parsing these answers as XML would take most of the run's real time. */
function listInProcess(simulator: Simulator): CallHook {
  return async ({ action, input }, run) => {
    const listing = LONG_LISTINGS.find((name) => name === action);
    return listing ? simulator.call(listing, input as Input<typeof listing>) : run();
  };
}

/** Not through the client: the fake clock would not wait for its `fetch`. */
async function put({ cloud }: SimulatedStack, { name, spec }: Fleet): Promise<void> {
  const { status, body } = await cloud.gateway({
    method: "PUT",
    url: `/fleets/${name}`,
    headers: { "content-type": "application/json" },
    body: JSON.stringify(spec),
  });
  ensure(status < 300, `Submitting ${name} answered ${status}: ${body}`);
}
