// Every fleet gets a new image in the same moment, under the rate limits of EC2 and the load balancers.
import { groupBy } from "../../src/lib/collections.ts";
import type { InstanceView } from "../../src/simulator/index.ts";
import { type Context, ensure, type Result } from "../section.ts";
import { SIMULATOR } from "../support/stack.ts";
import { count, minutes } from "../support/tables.ts";
import { withVirtualStack } from "../support/virtual-stack.ts";
import type { Fleet } from "../support/workload.ts";
import { AWS_LIKE, bootMs, MINUTE, NEW_IMAGE, OLD_IMAGE, SECOND, stage, tier } from "./rollout/scenario.ts";

const EACH = { size: 4 };
const BATCHES = 2;
// Each action's bucket lets all the fleets' writes through in well under a minute, so the delays are what set the least time.
const LEAST_MS = BATCHES * (AWS_LIKE.launchMs + bootMs(AWS_LIKE) + AWS_LIKE.targetDrainMs);

function tiers(size: number, ami: string): Fleet[] {
  return Array.from({ length: size }, (_, index) => {
    const target_group_arns = [
      `arn:aws:elasticloadbalancing:us-east-1:111122223333:targetgroup/web${index}/0123456789abcdef`,
    ];
    return {
      ...tier(EACH, ami, { target_group_arns, rollout: { max_surge: `${100 / BATCHES}%` } }),
      name: `web-${index}`,
    };
  });
}

function serving(instances: readonly InstanceView[], size: number): number {
  const groups = groupBy(
    instances.filter(({ ready }) => ready),
    ({ targetGroupArns }) => targetGroupArns.join(),
  );
  return groups.size < size ? 0 : Math.min(...[...groups.values()].map(({ length }) => length));
}

export function rolling({ quick }: Context): Promise<Result> {
  const size = quick ? 5 : 100;
  return withVirtualStack(SIMULATOR, async ({ simulator, cloud, time, put }) => {
    for (const fleet of tiers(size, OLD_IMAGE)) await put(fleet);
    await time.advance(5 * MINUTE);
    ensure(serving(simulator.instances(), size) === EACH.size, "The first fleets did not come into service.");

    stage(simulator, EACH, AWS_LIKE);
    simulator.resetCalls();
    cloud.usage.reset();
    const startedAt = Date.now();
    await Promise.all(tiers(size, NEW_IMAGE).map(put));
    const instances = new Map(simulator.instances().map((one) => [one.id, one]));
    let leastReady = EACH.size;
    simulator.onChange(({ instanceIds }) => {
      for (const one of instanceIds.flatMap((id) => simulator.instance(id) ?? [])) instances.set(one.id, one);
      if (instanceIds.length > 0) leastReady = Math.min(leastReady, serving([...instances.values()], size));
    });
    const oldLeft = (): number =>
      [...instances.values()].filter(({ imageId, state }) => imageId === OLD_IMAGE && state === "running").length;
    while (oldLeft() > 0 && Date.now() < startedAt + 4 * LEAST_MS) await time.advance(SECOND);
    const ms = Date.now() - startedAt;
    const failures = cloud.publishedEvents.filter((event) => event["detail-type"] === "Spotkeeper Failed").length;
    const calls = [...groupBy(simulator.calls, ({ action }) => action)].map(([action, some]) => ({
      Action: action,
      Calls: some.length,
      Throttled: some.filter(({ outcome }) => /Throttling|RequestLimit/.test(outcome)).length,
      "A second": (1000 * some.length) / ms,
    }));
    const { transitions } = cloud.usage;
    return {
      verdicts: [
        {
          work: `${count(size)} fleets rolling at once`,
          ours: `${minutes(ms)}, ${(ms / LEAST_MS).toFixed(2)}×; ${oldLeft()} old instances left, ${failures} failures, ${EACH.size - leastReady} ready units lost`,
          target: `all finish, within 1.5× of ${minutes(LEAST_MS)}`,
          met: oldLeft() === 0 && failures === 0 && leastReady === EACH.size && ms <= 1.5 * LEAST_MS,
        },
      ],
      tables: [calls],
      notes: [
        `One run on a virtual clock, until the last old instance shuts down. Each fleet has ${EACH.size} instances behind a target group of its own, and rolls in ${BATCHES} batches, with the delays of the image change. Readiness is judged at every change of an instance.`,
        `It took ${count(transitions / size)} transitions a fleet.`,
      ],
      data: { size, ms, leastMs: LEAST_MS, failures, leastReady, calls, transitions },
    };
  });
}
