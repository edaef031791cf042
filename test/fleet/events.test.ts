import { describe, expect, test } from "vitest";
import {
  AMI,
  cancelOutside,
  fleet,
  idOf,
  newStack,
  OTHER_AMI,
  ROLE,
  type Stack,
  SUBNET_A,
  SUBNET_B,
} from "../support/fleets.ts";
import { HOUR, MINUTE, SECOND } from "../support/stack.ts";

describe("an event", () => {
  test("heals a cancelled fleet at once, and more slowly each time it happens again", async () => {
    const stack = await newStack({ scanIntervalSeconds: 60 });
    await stack.apply("web", fleet());
    const delays: number[] = [];
    for (let round = 0; round < 5; round++) {
      const start = Date.now();
      cancelOutside(stack, stack.live()[0]?.id ?? "");
      await stack.until(() => stack.live().length === 1);
      delays.push(Date.now() - start);
      await stack.until(() => stack.running().length === 2);
      await stack.idle();
    }
    expect(delays[0]).toBe(0);
    expect(delays).toEqual(delays.toSorted((a, b) => a - b));
    expect(delays[4]).toBeGreaterThan(30 * SECOND);
  });

  test("records an interruption once, and the status shows the successor with its address and tags", async () => {
    const stack = await newStack();
    const seen: Parameters<Stack["deliver"]>[0][] = [];
    stack.simulator.onEvent((event) => seen.push(event));
    const tags = { "cost-centre": "42" };
    const launch = {
      subnet_id: SUBNET_A,
      associate_public_ip_address: true,
      tags,
      volume_tags: tags,
      ebs_block_device: { device_name: "/dev/sdf", volume_size: 30 },
    };
    await stack.apply("web", fleet({}, launch));
    const [first, second] = stack.running();
    stack.control.recommendRebalance(second?.id ?? "");
    stack.control.interrupt(first?.id ?? "");
    await stack.advance(20 * SECOND);
    const writes = stack.writes();
    for (const event of seen.toReversed()) await stack.deliver(event);
    await stack.idle();

    const listed = (await stack.get("web")).status.observed?.instances?.map(({ id, public_ip }) => [id, public_ip]);
    expect(listed?.sort()).toEqual(
      stack
        .running()
        .map(({ id, publicIp }) => [id, publicIp])
        .sort(),
    );
    expect(stack.running().flatMap(({ volumes }) => volumes.map((volume) => volume.tags))).toEqual([
      tags,
      tags,
      tags,
      tags,
    ]);
    expect(JSON.stringify(stack.sent("RequestSpotFleet"))).not.toContain('"volume"');
    const reasons = await stack.reasons("web");
    expect(reasons.filter((reason) => /Interruption|Rebalance|Drifted/.test(reason)).sort()).toEqual([
      "InterruptionWarning",
      "RebalanceRecommendation",
    ]);
    expect(stack.writes()).toEqual(writes);
  });

  test("about a foreign fleet, or with nonsense in it, starts nothing", async () => {
    const stack = await newStack();
    const SpotFleetRequestConfig = {
      IamFleetRole: ROLE,
      TargetCapacity: 1,
      LaunchSpecifications: [{ ImageId: AMI, InstanceType: "m5.large" as const }],
    };
    const { SpotFleetRequestId: id = "" } = stack.simulator.call("RequestSpotFleet", { SpotFleetRequestConfig });
    await stack.advance(5 * SECOND);
    stack.control.interrupt(stack.running()[0]?.id ?? "");
    await stack.advance(5 * SECOND);
    cancelOutside(stack, id);
    expect(
      await stack.deliver({
        source: "aws.ec2spotfleet",
        "detail-type": "EC2 Spot Fleet Error",
        resources: [],
        detail: {},
      }),
    ).toBe(1);
    await stack.advance(5 * MINUTE);
    expect([stack.executions, stack.deadLetters]).toEqual([[], []]);
    expect(stack.usage.functions["on-event"]?.invocations).toBeGreaterThan(3);
  });

  test("from our own writes causes no loop", async () => {
    const stack = await newStack();
    await stack.apply("web", fleet());
    await stack.apply("web", fleet({ target_capacity: 5 }));
    await stack.apply("web", fleet({}, { ami: OTHER_AMI }));
    await stack.advance(MINUTE);
    stack.usage.reset();
    await stack.advance(HOUR);
    expect(stack.usage.functions).toEqual({});
  });

  test("that cannot be handled ends in the dead-letter queue", async () => {
    const stack = await newStack();
    const id = idOf(await stack.apply("web", fleet()));
    await stack.idle();
    stack.failTableWrites();
    cancelOutside(stack, id);
    await stack.until(() => stack.deadLetters.length > 0);
    expect(JSON.stringify(stack.deadLetters)).toContain(id);
  });

  test("hands the work of an aborted execution to a new one", async () => {
    const stack = await newStack();
    stack.control.setTimings({ activationMs: 2 * MINUTE });
    await stack.put("web", fleet());
    await stack.advance(MINUTE);
    stack.executions[0]?.abort();
    await stack.advance(SECOND);
    expect(await stack.reasons("web")).toContain("Restarted");
    expect((await stack.settle("web")).status.phase).toBe("active");
  });
});

describe("volume tags", () => {
  test("change in place, also under `report`, and the old keys go", async () => {
    const stack = await newStack();
    const id = idOf(await stack.apply("web", fleet({ drift_policy: "report" }, { volume_tags: { a: "1", b: "1" } })));
    expect(idOf(await stack.apply("web", fleet({ drift_policy: "report" }, { volume_tags: { a: "2" } })))).toBe(id);
    expect(stack.running().map(({ volumes }) => volumes[0]?.tags)).toEqual([{ a: "2" }, { a: "2" }]);
    expect(JSON.stringify((await stack.api("GET", "/fleets/web/events")).body)).toContain("Tagged 2 volumes.");
  });

  test("follow the specification that launched each instance", async () => {
    const stack = await newStack();
    const launch_specification = [SUBNET_A, SUBNET_B].map((subnet_id) => ({
      ami: AMI,
      instance_type: "m5.large",
      subnet_id,
      volume_tags: { subnet_id },
    }));
    await stack.apply("web", fleet({ allocation_strategy: "diversified", launch_specification }));
    expect(
      stack
        .running()
        .map(({ subnetId, volumes }) => [subnetId, volumes[0]?.tags.subnet_id])
        .sort(),
    ).toEqual([
      [SUBNET_A, SUBNET_A],
      [SUBNET_B, SUBNET_B],
    ]);
  });
});
