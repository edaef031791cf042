// The largest fleet that EC2 allows, with tags on its volumes, where every call to EC2 takes a second.
import type { Resource } from "../../src/api/model.ts";
import { isSettled } from "../../src/api/settled.ts";
import { distinct } from "../../src/lib/collections.ts";
import type { InvocationHook } from "../../src/local/lambdas.ts";
import type { Context, Result } from "../section.ts";
import { SIMULATOR } from "../support/stack.ts";
import { count, duration } from "../support/tables.ts";
import { type VirtualStack, withVirtualStack } from "../support/virtual-stack.ts";
import { MINUTE, OLD_IMAGE, SECOND } from "./rollout/scenario.ts";

const LIMIT_MS = 30 * MINUTE;
const VOLUME_TAGS = { team: "data" };

async function hasSettled({ cloud, time }: VirtualStack): Promise<boolean> {
  const { body } = await time.finish(cloud.gateway({ method: "GET", url: "/fleets", headers: {} }));
  return (JSON.parse(body.toString()).items as Resource[]).every(
    (one) => isSettled(one) && one.status.phase === "active",
  );
}

interface Run {
  volumes: number;
  ms: number | undefined;
  tagged: number;
  failures: number;
  longest: Record<string, number>;
}

async function run(size: number, volumesEach: number): Promise<Run> {
  const longest: Record<string, number> = {};
  let failures = 0;
  const aroundInvocation: InvocationHook = async (invocation, invoke) => {
    const startedAt = Date.now();
    try {
      return await invoke();
    } catch (error) {
      failures++;
      throw error;
    } finally {
      longest[invocation.function] = Math.max(longest[invocation.function] ?? 0, Date.now() - startedAt);
    }
  };
  const ebs_block_device = [..."fghij"]
    .slice(0, volumesEach - 1)
    .map((letter) => ({ device_name: `/dev/sd${letter}`, volume_size: 10 }));
  const spec = {
    iam_fleet_role: "arn:aws:iam::111122223333:role/fleet-role",
    target_capacity: size,
    wait_for_fulfillment: true,
    launch_specification: [{ ami: OLD_IMAGE, instance_type: "m5.large", ebs_block_device, volume_tags: VOLUME_TAGS }],
  };
  const work = async (stack: VirtualStack): Promise<Pick<Run, "ms" | "tagged">> => {
    const startedAt = Date.now();
    await stack.put({ name: "large", spec });
    while (!(await hasSettled(stack)) && Date.now() < startedAt + LIMIT_MS) await stack.time.advance(5 * SECOND);
    const ms = (await hasSettled(stack)) ? Date.now() - startedAt : undefined;
    const tagged = stack.simulator
      .instances()
      .flatMap(({ volumes }) => volumes)
      .filter(({ tags }) => tags.team === VOLUME_TAGS.team).length;
    // Long enough for a quiet scan, so that its time is among the others.
    await stack.time.advance(3 * MINUTE);
    return { ms, tagged };
  };
  const options = { ...SIMULATOR, rateLimits: true, callLogLimit: 0 };
  const outcome = await withVirtualStack(options, work, { ec2CallMs: SECOND, aroundInvocation });
  return { ...outcome, volumes: size * volumesEach, failures, longest };
}

export async function large({ quick }: Context): Promise<Result> {
  const size = quick ? 1_000 : 10_000;
  const runs = [await run(size, 1), await run(size, 6)];
  const lambdas = distinct(runs.flatMap(({ longest }) => Object.keys(longest)));
  return {
    verdicts: runs.map(({ volumes, ms, tagged, failures }) => ({
      work: `One fleet of ${count(size)} instances with volume_tags, and ${count(volumes)} volumes`,
      ours: `${ms === undefined ? "does not settle" : `settles in ${duration(ms)}`}, ${count(tagged)} volumes tagged, ${failures} failed invocations`,
      target: "settles, and no step fails or runs out of time",
      met: ms !== undefined && tagged === volumes && failures === 0,
    })),
    tables: [
      lambdas.map((name) => ({
        Lambda: name,
        ...Object.fromEntries(
          runs.map(({ volumes, longest }) => [`Longest, ${count(volumes)} volumes`, duration(longest[name] ?? 0)]),
        ),
      })),
    ],
    notes: [
      "One run of each on a virtual clock, under EC2's rate limits. Each call to EC2 takes a second, and all else no time.",
    ],
    data: { size, runs },
  };
}
