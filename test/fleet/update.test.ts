import { describe, expect, test } from "vitest";
import {
  condition,
  fleet,
  idOf,
  newStack,
  OTHER_AMI,
  resizeOutside,
  SUBNET_A,
  TEMPLATE,
  templateFleet,
} from "../support/fleets.ts";
import { MINUTE, SECOND } from "../support/stack.ts";

describe("an in-place change", () => {
  test("takes capacity to 0 and back on one fleet", async () => {
    const stack = await newStack();
    const id = idOf(await stack.apply("web", fleet({ target_capacity: 3 })));
    await stack.apply("web", fleet({ target_capacity: 0 }));
    await stack.advance(5 * SECOND);
    expect(stack.live()).toMatchObject([{ id, state: "active", instanceIds: [] }]);
    await stack.apply("web", fleet({ target_capacity: 3, wait_for_fulfillment: true }));
    expect(stack.running()).toHaveLength(3);
    expect(stack.sent("ModifySpotFleetRequest").map((call) => call.TargetCapacity)).toEqual([0, 3]);
  });

  test("waits out `modifying`, then sends only the newest capacity", async () => {
    const stack = await newStack();
    await stack.apply("web", fleet());
    const release = stack.control.hold("modifying");
    await stack.put("web", fleet({ target_capacity: 5 }));
    await stack.advance(SECOND);
    await stack.put("web", fleet({ target_capacity: 8 }));
    await stack.advance(2 * MINUTE);
    await stack.scan();
    expect(stack.sent("ModifySpotFleetRequest")).toHaveLength(1);
    release();
    await stack.settle("web");
    expect(stack.sent("ModifySpotFleetRequest").map((call) => call.TargetCapacity)).toEqual([5, 8]);
  });

  test.each(["heal", "report"])(
    "that is taken back at once is not lost to a stale read, under %s",
    async (drift_policy) => {
      const stack = await newStack();
      await stack.apply("web", fleet({ drift_policy }));
      stack.control.setTimings({ staleReadMs: 6 * SECOND });
      await stack.put("web", fleet({ drift_policy, target_capacity: 5 }));
      await stack.until(() => stack.sent("ModifySpotFleetRequest").length === 1);
      await stack.apply("web", fleet({ drift_policy }));
      expect(stack.sent("ModifySpotFleetRequest").map((call) => call.TargetCapacity)).toEqual([5, 2]);
    },
  );

  test.each([
    { policy: "Default", left: 2, surplus: 0 },
    { policy: "NoTermination", left: 5, surplus: 3 },
  ])("under $policy leaves $left instances, with no repeated modify", async ({ policy, left, surplus }) => {
    const stack = await newStack();
    await stack.apply("web", fleet({ target_capacity: 5, excess_capacity_termination_policy: policy }));
    await stack.apply("web", fleet({ excess_capacity_termination_policy: policy }));
    await stack.advance(MINUTE);
    expect((await stack.reconcile("web", 2)).status.observed?.surplus_capacity).toBe(surplus);
    expect(stack.running()).toHaveLength(left);
    expect(stack.writes()).toEqual(["RequestSpotFleet", "ModifySpotFleetRequest"]);
  });

  test("of tags sends no modify, and leaves foreign tags alone", async () => {
    const stack = await newStack();
    const id = idOf(await stack.apply("web", templateFleet({ tags: { env: "test", owner: "ops" } })));
    stack.simulator.call("CreateTags", { Resources: [id], Tags: [{ Key: "scanner", Value: "seen" }] });
    await stack.apply("web", templateFleet({ tags: { env: "live" } }));
    const { tags } = stack.live()[0] ?? {};
    expect(tags).toMatchObject({ env: "live", scanner: "seen" });
    expect(tags).not.toHaveProperty("owner");
    expect(stack.sent("ModifySpotFleetRequest")).toEqual([]);
  });

  test("that EC2 refuses in part is undone, and fails with EC2's words", async () => {
    const stack = await newStack();
    await stack.apply("web", fleet());
    stack.control.addFault({
      action: "CreateTags",
      code: "TagPolicyViolation",
      status: 400,
      message: "Not allowed here.",
    });
    const web = await stack.apply("web", fleet({ target_capacity: 4, tags: { env: "x" } }));
    expect(web.status.failure).toMatchObject({ reason: "TagPolicyViolation", message: "Not allowed here." });
    expect(stack.live()).toMatchObject([{ targetCapacity: 2 }]);
  });

  test("that never leaves `modifying` fails at its deadline, and recovers", async () => {
    const stack = await newStack();
    await stack.apply("web", fleet());
    const release = stack.control.hold("modifying");
    expect(
      (await stack.apply("web", fleet({ target_capacity: 4, timeouts: { update: "30s" } }))).status.failure?.reason,
    ).toBe("Timeout");
    release();
    await stack.advance(10 * SECOND);
    expect((await stack.get("web")).status.phase).toBe("active");
    expect(stack.sent("ModifySpotFleetRequest")).toHaveLength(1);
  });

  test("that waits for capacity which EC2 cannot launch has failed", async () => {
    const stack = await newStack();
    await stack.apply("web", fleet({ wait_for_fulfillment: true }));
    stack.control.failFleets({});
    expect((await stack.apply("web", fleet({ wait_for_fulfillment: true, target_capacity: 5 }))).status.phase).toBe(
      "failed",
    );
  });

  test("outlasts one refused read", async () => {
    const stack = await newStack();
    await stack.apply("web", fleet());
    stack.control.addFault({ action: "DescribeSpotFleetRequests", code: "AuthFailure", status: 401, count: 1 });
    expect((await stack.apply("web", fleet({ target_capacity: 5 }))).status.phase).toBe("active");
  });

  test("that EC2 never sees writes nothing to it", async () => {
    const stack = await newStack();
    await stack.apply("web", fleet());
    const web = await stack.apply(
      "web",
      fleet({ wait_for_fulfillment: true, timeouts: { create: "1m" }, drift_policy: "report" }),
    );
    expect(web.status).toMatchObject({ phase: "active", observed_generation: 2 });
    expect(stack.writes()).toEqual(["RequestSpotFleet"]);
  });
});

describe("a launch template change", () => {
  test("sends the whole new list in one modify, and terminates nothing", async () => {
    const stack = await newStack();
    const id = idOf(await stack.apply("web", templateFleet()));
    const before = stack.running().map((one) => one.id);
    await stack.apply(
      "web",
      templateFleet({}, [{ instance_type: "m5.large" }, { instance_type: "m6i.xlarge", weighted_capacity: 2 }]),
    );
    await stack.advance(MINUTE);
    await stack.reconcile("web");
    expect(stack.sent("ModifySpotFleetRequest")).toMatchObject([
      { SpotFleetRequestId: id, LaunchTemplateConfigs: [{ Overrides: [{}, {}] }] },
    ]);
    expect(stack.running().map((one) => one.id)).toEqual(before);
  });

  test.each([false, true])(
    "that removes a requirement reaches EC2 once (EC2 fills in defaults: %s)",
    async (fillRequirementDefaults) => {
      const stack = await newStack();
      stack.control.setBehaviour({ fillRequirementDefaults });
      const base = { vcpu_count: { min: 2 }, memory_mib: { min: 1024 } };
      await stack.apply("web", templateFleet({}, [{ instance_requirements: { ...base, cpu_manufacturers: ["amd"] } }]));
      stack.control.setTimings({ staleReadMs: 3 * SECOND });
      await stack.apply("web", templateFleet({}, [{ instance_requirements: base }]));
      expect(JSON.stringify(stack.live()[0]?.config)).not.toContain("amd");
      expect(stack.sent("ModifySpotFleetRequest")).toHaveLength(1);
    },
  );

  test("behind our back, that adds a requirement, is undone", async () => {
    const stack = await newStack();
    const id = idOf(
      await stack.apply(
        "web",
        templateFleet({}, [{ instance_requirements: { vcpu_count: { min: 2 }, memory_mib: { min: 1024 } } }]),
      ),
    );
    const LaunchTemplateConfigs = structuredClone(
      stack.sent("RequestSpotFleet")[0].SpotFleetRequestConfig.LaunchTemplateConfigs,
    );
    LaunchTemplateConfigs[0].Overrides[0].InstanceRequirements.CpuManufacturers = ["amd"];
    stack.simulator.call("ModifySpotFleetRequest", { SpotFleetRequestId: id, LaunchTemplateConfigs });
    await stack.advance(MINUTE);
    expect(JSON.stringify(stack.live()[0]?.config)).not.toContain("amd");
  });

  test("to a subnet in another zone is refused, naming both", async () => {
    const stack = await newStack();
    const inZone = (availability_zone: string) =>
      templateFleet({}, [{ instance_type: "m5.large", subnet_id: SUBNET_A, availability_zone }]);
    await stack.apply("web", inZone("us-east-1a"));
    expect((await stack.apply("web", inZone("us-east-1b"))).status.failure?.message).toMatch(
      new RegExp(`${SUBNET_A}.*us-east-1b`),
    );
    expect(stack.writes()).toEqual(["RequestSpotFleet"]);
  });

  test("keeps the fleet, and says that instances run an older version", async () => {
    const stack = await newStack();
    const id = idOf(await stack.apply("web", templateFleet({ target_capacity: 1 }, undefined, "$Latest")));
    stack.simulator.call("CreateLaunchTemplateVersion", {
      LaunchTemplateId: TEMPLATE,
      LaunchTemplateData: { ImageId: OTHER_AMI },
    });
    await stack.advance(SECOND);
    await stack.scan();
    expect(condition(await stack.get("web"), "TemplateCurrent")?.message).toMatch(
      /older launch template version 1; new ones get version 2/,
    );
    const web = await stack.apply("web", templateFleet({ target_capacity: 1 }, undefined, "2"));
    expect([web.status.id, condition(web, "TemplateCurrent")?.status]).toEqual([id, "False"]);
  });
});

describe("a plan", () => {
  test("prices both sides at the capacity that an autoscaler set", async () => {
    const stack = await newStack();
    const owned = { ignore_changes: ["target_capacity"] };
    resizeOutside(stack, idOf(await stack.apply("web", fleet(owned))), 20);
    await stack.advance(10 * SECOND);
    const { cost } = await stack.plan("web", fleet({ ...owned, tags: { a: "b" } }));
    expect(cost.to).toEqual({ hourly_usd: cost.from.hourly_usd ?? "known" });
  });

  test("shows what a paused resource still has to do", async () => {
    const stack = await newStack();
    await stack.apply("web", fleet());
    await stack.api("POST", "/fleets/web/pause");
    await stack.put("web", fleet({}, { ami: OTHER_AMI }));
    expect((await stack.plan("web", fleet({}, { ami: OTHER_AMI }))).action).toBe("replace");
  });

  test("gives both reasons for replacing a one-time fleet, and none for a maintained one", async () => {
    const stack = await newStack();
    await stack.apply("once", fleet({ fleet_type: "request", valid_until: "2040-01-01T10:00:00Z" }));
    await stack.apply("web", fleet({ valid_until: "2040-01-01T10:00:00Z" }));
    const { changes } = await stack.plan(
      "once",
      fleet({ fleet_type: "request", target_capacity: 3, valid_until: "2040-01-01T10:05:00Z" }),
    );
    expect(
      changes
        .filter((change) => change.forces_replacement)
        .map((change) => change.path)
        .sort(),
    ).toEqual(["target_capacity", "valid_until"]);
    expect(
      (await stack.plan("web", fleet({ target_capacity: 3, valid_until: "2040-01-01T11:00:00+01:00" }))).action,
    ).toBe("update");
  });
});
