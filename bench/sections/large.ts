// The largest fleet that EC2 allows, with tags on its volumes, where every call to EC2 takes a second.
import type { Resource } from "../../src/api/model.ts";
import { isSettled } from "../../src/api/settled.ts";
import { readPages } from "../../src/aws/ec2.ts";
import type { InvocationHook } from "../../src/local/lambdas.ts";
import type { Context, Result } from "../section.ts";
import { SIMULATOR } from "../support/stack.ts";
import { count, duration } from "../support/tables.ts";
import { type VirtualStack, withVirtualStack } from "../support/virtual-stack.ts";
import { MINUTE, OLD_IMAGE, SECOND } from "./rollout/scenario.ts";

const LIMIT_MS = 30 * MINUTE;
const VOLUME_TAGS = { team: "data" };
const TAGGED = [{ Name: "tag:team", Values: [VOLUME_TAGS.team] }];

async function hasSettled({ cloud, time }: VirtualStack): Promise<boolean> {
  const { body } = await time.finish(cloud.gateway({ method: "GET", url: "/fleets", headers: {} }));
  return (JSON.parse(body.toString()).items as Resource[]).every(
    (one) => isSettled(one) && one.status.phase === "active",
  );
}

export async function large({ quick }: Context): Promise<Result> {
  const size = quick ? 1_000 : 10_000;
  const longest = new Map<string, number>();
  let failures = 0;
  const aroundInvocation: InvocationHook = async (invocation, run) => {
    const startedAt = Date.now();
    try {
      return await run();
    } catch (error) {
      failures++;
      throw error;
    } finally {
      longest.set(invocation.function, Math.max(longest.get(invocation.function) ?? 0, Date.now() - startedAt));
    }
  };
  const spec = {
    iam_fleet_role: "arn:aws:iam::111122223333:role/fleet-role",
    target_capacity: size,
    wait_for_fulfillment: true,
    launch_specification: [{ ami: OLD_IMAGE, instance_type: "m5.large", volume_tags: VOLUME_TAGS }],
  };
  const work = async (stack: VirtualStack): Promise<{ ms: number | undefined; tagged: number }> => {
    const startedAt = Date.now();
    await stack.put({ name: "large", spec });
    while (!(await hasSettled(stack)) && Date.now() < startedAt + LIMIT_MS) await stack.time.advance(5 * SECOND);
    const ms = (await hasSettled(stack)) ? Date.now() - startedAt : undefined;
    const tagged = (
      await readPages(
        async (NextToken) => stack.simulator.call("DescribeVolumes", { Filters: TAGGED, NextToken }),
        ({ Volumes = [] }) => Volumes,
      )
    ).length;
    // Long enough for a quiet scan, so that its time is among the others.
    await stack.time.advance(3 * MINUTE);
    return { ms, tagged };
  };
  const options = { ...SIMULATOR, rateLimits: true, callLogLimit: 0 };
  const { ms, tagged } = await withVirtualStack(options, work, { ec2CallMs: SECOND, aroundInvocation });
  return {
    verdicts: [
      {
        work: `One fleet of ${count(size)} instances with volume_tags`,
        ours: `${ms === undefined ? "does not settle" : `settles in ${duration(ms)}`}, ${count(tagged)} volumes tagged, ${failures} failed invocations`,
        target: "settles, and no step fails or runs out of time",
        met: ms !== undefined && tagged === size && failures === 0,
      },
    ],
    tables: [[...longest].map(([name, most]) => ({ Lambda: name, "Its longest invocation": duration(most) }))],
    notes: [
      "One run on a virtual clock, under EC2's rate limits. Each call to EC2 takes a second, and all else no time.",
    ],
    data: { size, ms, tagged, failures, longest: Object.fromEntries(longest) },
  };
}
