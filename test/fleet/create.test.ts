import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import {
  AMI,
  condition,
  fleet,
  GROUP,
  idOf,
  newStack,
  OTHER_AMI,
  ROLE,
  type Stack,
  SUBNET_A,
  SUBNET_B,
  templateFleet,
} from "../support/fleets.ts";
import { DAY, MINUTE, SECOND } from "../support/stack.ts";

const SCRIPT = "#!/bin/sh\necho sëcret-token > /etc/app\n";
const base64 = (bytes: string | Buffer) => Buffer.from(bytes).toString("base64");

describe("a new fleet", () => {
  test("goes through the workflow's states, and is read back with its instances", async () => {
    const stack = await newStack();
    const web = await stack.apply("web", fleet({ tags: { team: "red" } }, { tags: { Name: "worker" } }));
    await stack.idle();

    expect(web.status).toMatchObject({ phase: "active", observed_generation: 1, id: stack.live()[0]?.id });
    expect(condition(web, "Ready")?.status).toBe("True");
    expect(web.status.observed).toMatchObject({
      spot_request_state: "active",
      client_token: stack.live()[0]?.clientToken,
      fulfilled_capacity: 2,
      tags: { team: "red" },
      launch_specification: [{ ami: AMI, instance_type: "m5.large" }],
    });
    expect(web.status.observed?.instances?.map(({ id }) => id).sort()).toEqual(
      stack
        .running()
        .map(({ id }) => id)
        .sort(),
    );
    expect(stack.running().map(({ tags }) => tags.Name)).toEqual(["worker", "worker"]);
    expect(stack.executions[0]?.states.map(({ name }) => name)).toEqual(
      expect.arrayContaining(["Validate", "BuildLaunchSpecs", "RequestWithRetry", "Wait", "WaitForActive", "ReadBack"]),
    );
    expect(stack.publishedEvents).toHaveLength(1);
  });

  test("takes at most 15 transitions when EC2 is ready at once", async () => {
    const stack = await newStack();
    stack.control.setTimings({ activationMs: 0, launchMs: 0 });
    await stack.apply("web", fleet());
    await stack.idle();
    expect(stack.executions.reduce((sum, execution) => sum + execution.transitions, 0)).toBeLessThanOrEqual(15);
  });

  test.each([
    {
      what: "a public IP",
      spec: fleet(
        {},
        {
          subnet_id: SUBNET_A,
          vpc_security_group_ids: [GROUP],
          associate_public_ip_address: true,
          root_block_device: [{ volume_size: "24", volume_type: "gp3" }],
        },
      ),
    },
    { what: "defaults that EC2 fills in", spec: fleet({ allocation_strategy: "diversified" }) },
    { what: "weights that overshoot", spec: fleet({ target_capacity: 10 }, { weighted_capacity: "4" }) },
    { what: "a price that EC2 respells", spec: fleet({ spot_price: "0.05" }) },
    { what: "a list of subnets", spec: fleet({}, { subnet_id: `${SUBNET_B}, ${SUBNET_A}` }) },
    { what: "an instance profile that EC2 resolves", spec: fleet({}, { iam_instance_profile: "worker" }) },
    {
      what: "requirements that EC2 completes",
      spec: templateFleet({}, [{ instance_requirements: { vcpu_count: { min: 2 }, memory_mib: { min: 1024 } } }]),
    },
  ])("with $what shows no difference and gets no second write", async ({ spec }) => {
    const stack = await newStack();
    stack.control.setBehaviour({
      priceFormat: "six-decimals",
      reorderLists: true,
      resolveProfileNames: true,
      fillRequirementDefaults: true,
    });
    await stack.apply("web", spec);
    const web = await stack.reconcile("web", 3);

    expect(await stack.plan("web", spec)).toMatchObject({ action: "none", changes: [] });
    expect(await stack.plan("web", web.spec)).toMatchObject({ action: "none" });
    expect((await stack.api("PUT", "/fleets/web", spec)).status).toBe(200);
    expect(condition(web, "Drifted")?.status).toBe("False");
    expect(stack.writes()).toEqual(["RequestSpotFleet"]);
  });

  test("with a public IP has its subnet and groups in interface 0 alone", async () => {
    const stack = await newStack();
    const web = await stack.apply(
      "web",
      fleet({}, { subnet_id: SUBNET_A, vpc_security_group_ids: [GROUP], associate_public_ip_address: true }),
    );
    const [launch] = stack.sent("RequestSpotFleet")[0].SpotFleetRequestConfig.LaunchSpecifications;
    expect(launch.NetworkInterfaces).toMatchObject([{ DeviceIndex: 0, SubnetId: SUBNET_A, Groups: [GROUP] }]);
    expect([launch.SubnetId, launch.SecurityGroups]).toEqual([undefined, undefined]);
    expect(web.status.observed?.instances?.map((one) => one.public_ip).sort()).toEqual(
      stack
        .running()
        .map((one) => one.publicIp)
        .sort(),
    );
    expect(stack.running()[0]?.publicIp).toBeDefined();
  });

  test("says what a weighted type may cost, and sends the price for the fleet alone", async () => {
    const stack = await newStack();
    const launch_specification = [
      { ami: AMI, instance_type: "m5.large" },
      { ami: AMI, instance_type: "m5.2xlarge", weighted_capacity: 4 },
    ];
    const spec = fleet({ target_capacity: 8, spot_price: "0.05", launch_specification });
    expect((await stack.plan("web", spec)).notes.join()).toMatch(/m5.2xlarge.*up to \$0.20 an hour/);
    await stack.apply("web", spec);
    const config = stack.sent("RequestSpotFleet")[0].SpotFleetRequestConfig;
    expect(JSON.stringify(config).match(/SpotPrice":"[^"]+/g)).toEqual(['SpotPrice":"0.05']);
  });

  test("of capacity 0 is ready without instances", async () => {
    const stack = await newStack();
    const web = await stack.apply("web", fleet({ target_capacity: 0, wait_for_fulfillment: true }));
    expect(web.status.phase).toBe("active");
    expect(stack.live()).toMatchObject([{ targetCapacity: 0, instanceIds: [] }]);
  });

  test("has no hidden expiry", async () => {
    const stack = await newStack();
    const id = idOf(await stack.apply("web", fleet()));
    await stack.advance(400 * DAY);
    expect((await stack.reconcile("web")).status).toMatchObject({ id, phase: "active" });
    expect(stack.live()[0]?.config.ValidUntil).toBeUndefined();
  });

  test.each(["submitted", "active"] as const)(
    "that starts later rests until then, when EC2 shows it as %s",
    async (beforeValidFrom) => {
      const stack = await newStack();
      stack.control.setBehaviour({ beforeValidFrom });
      const spec = fleet({ valid_from: new Date(Date.now() + DAY).toISOString(), wait_for_fulfillment: true });
      expect(condition(await stack.apply("web", spec), "Ready")).toMatchObject({
        status: "False",
        reason: "NotStarted",
      });
      await stack.advance(DAY + MINUTE);
      expect(condition(await stack.reconcile("web"), "Ready")?.status).toBe("True");
    },
  );
});

describe("user data", () => {
  test.each([
    { form: "plain", launch: { user_data: SCRIPT }, bytes: SCRIPT },
    { form: "already base64", launch: { user_data: base64(SCRIPT) }, bytes: SCRIPT },
    { form: "gzip", launch: { user_data_base64: base64(gzipSync(SCRIPT)) }, bytes: gzipSync(SCRIPT) },
  ])("that is $form reaches the instances encoded once, and no log or history", async ({ launch, bytes }) => {
    const stack = await newStack();
    await stack.apply("web", fleet({}, launch));
    expect(stack.running().map((one) => one.userData)).toEqual([base64(bytes), base64(bytes)]);
    const events = await stack.api("GET", "/fleets/web/events");
    const traces = JSON.stringify([
      stack.logs,
      stack.executions.map(({ states }) => states),
      stack.publishedEvents,
      events,
    ]);
    expect(traces).not.toContain("cret-token");
    expect(traces).not.toContain(base64(bytes));
  });

  test("is cut from an EC2 refusal that quotes it", async () => {
    const stack = await newStack();
    stack.control.addFault({
      action: "RequestSpotFleet",
      code: "InvalidParameterValue",
      message: `Bad value ${base64(SCRIPT)}.`,
    });
    const web = await stack.apply("web", fleet({}, { user_data: SCRIPT }));
    expect(web.status.failure?.message).toBe("Bad value [user data].");
    expect(JSON.stringify([stack.logs, stack.executions.map(({ states }) => states)])).not.toContain(base64(SCRIPT));
  });

  test("of 16 KiB in each of 50 specifications works", async () => {
    const stack = await newStack();
    const launch_specification = Array.from({ length: 50 }, (_, index) => ({
      ami: AMI,
      instance_type: "m5.large",
      subnet_id: `subnet-${String(index).padStart(16, "0")}a`,
      user_data: `#!/bin/sh\n# ${index}\n`.padEnd(16_384, "x\n"),
    }));
    const web = await stack.apply("web", fleet({ launch_specification }));
    expect(web.status.phase).toBe("active");
    expect(
      stack
        .live()[0]
        ?.config.LaunchSpecifications?.map((one) => one.UserData)
        .sort(),
    ).toEqual(launch_specification.map((one) => base64(one.user_data)).sort());
  });
});

describe("the AMI", () => {
  test("names the root device, and is looked up once", async () => {
    const stack = await newStack();
    stack.control.registerImage(AMI, { rootDeviceName: "/dev/sda1" });
    await stack.apply(
      "web",
      fleet({}, { subnet_id: `${SUBNET_A},${SUBNET_B}`, root_block_device: { volume_size: 40, encrypted: true } }),
    );
    expect(stack.running()[0]?.volumes).toMatchObject([{ deviceName: "/dev/sda1", sizeGiB: 40, encrypted: true }]);
    expect(stack.sent("DescribeImages")).toHaveLength(1);
    const readBack = { root_block_device: { volume_size: 40, encrypted: true } };
    expect((await stack.get("web")).status.observed?.launch_specification).toMatchObject([readBack, readBack]);
  });

  test("that is missing fails before any request", async () => {
    const stack = await newStack();
    stack.control.registerImage(AMI, { missing: true });
    expect((await stack.apply("web", fleet())).status.failure).toMatchObject({
      reason: "ImageNotFound",
      retry_at: null,
    });
    expect(stack.writes()).toEqual([]);
  });

  test("that is instance-store works, but refuses a root device and keeps the old fleet", async () => {
    const stack = await newStack();
    stack.control.registerImage(OTHER_AMI, { instanceStore: true });
    const id = idOf(await stack.apply("web", fleet({}, { ami: OTHER_AMI })));
    const web = await stack.apply("web", fleet({}, { ami: OTHER_AMI, root_block_device: { volume_size: 20 } }));
    expect(web.status).toMatchObject({ phase: "failed", id });
    expect(condition(web, "Ready")?.message).toMatch(new RegExp(`${OTHER_AMI}.*root_block_device`));
    expect(stack.writes()).toEqual(["RequestSpotFleet"]);
  });

  test("refuses a second disk on the root device's name", async () => {
    const stack = await newStack();
    const launch = {
      root_block_device: { volume_size: 20 },
      ebs_block_device: { device_name: "/dev/xvda", volume_size: 30 },
    };
    expect((await stack.apply("web", fleet({}, launch))).status.failure?.message).toContain("/dev/xvda");
    expect(stack.writes()).toEqual([]);
  });
});

describe("a refused request", () => {
  test("that can never work fails at once with EC2's words, and is not sent again until it is applied again", async () => {
    const stack = await newStack();
    const spec = fleet({}, { instance_type: "m5.enormous" });
    const web = await stack.apply("web", spec);
    expect(web.status.failure).toMatchObject({
      reason: "InvalidSpotFleetRequestConfig",
      message: expect.stringContaining("m5.enormous"),
    });
    await stack.advance(DAY);
    await stack.reconcile("web", 2);
    expect(stack.writes()).toHaveLength(1);
    expect((await stack.apply("web", spec)).generation).toBe(2);
    expect(stack.writes()).toHaveLength(2);
  });

  test.each([undefined, "The fleet role does not have permission to perform ec2:RunInstances."])(
    "for a new role is retried, with a waiting status (%s)",
    async (message) => {
      const stack = await newStack();
      stack.control.delayRole(40 * SECOND, { message });
      await stack.put("web", fleet());
      await stack.advance(10 * SECOND);
      expect(condition(await stack.get("web"), "Ready")?.reason).toBe("WaitingForRole");
      expect((await stack.settle("web")).status.phase).toBe("active");
      expect(stack.simulator.fleets()).toHaveLength(1);
    },
  );

  test("for a role that never works fails after over a minute, naming the role", async () => {
    const stack = await newStack();
    stack.control.delayRole(Number.POSITIVE_INFINITY);
    const start = Date.now();
    expect((await stack.apply("web", fleet())).status.failure?.message).toContain(ROLE);
    expect(Date.now() - start).toBeGreaterThan(MINUTE);
  });

  test.each(["refuse", "cancel"] as const)(
    "over a quota is tried again later, when EC2 chooses to %s it",
    async (overQuota) => {
      const stack = await newStack();
      stack.control.setBehaviour({ overQuota });
      stack.control.setQuotas({ totalCapacity: 1 });
      expect((await stack.apply("web", fleet())).status.failure?.retry_at).toEqual(expect.any(String));
      stack.control.setQuotas({ totalCapacity: 10 });
      await stack.advance(2 * MINUTE);
      expect((await stack.reconcile("web")).status.phase).toBe("active");
      expect(stack.live()).toHaveLength(1);
    },
  );
});

describe("a fleet that is active but does not work", () => {
  const history = [
    {
      subType: "spotFleetRequestConfigurationInvalid",
      description: "Value (no-such-profile) for parameter iamInstanceProfile.name is invalid.",
    },
    {
      subType: "allLaunchSpecsTemporarilyBlacklisted",
      description: "Several attempts to launch instances have failed.",
    },
  ];

  test.each([0, 30 * SECOND])(
    "shows the cause from a history that lags %i ms, is kept, and recovers",
    async (historyLagMs) => {
      const stack = await newStack();
      stack.control.setTimings({ historyLagMs });
      const clear = stack.control.failFleets({ instanceProfile: "no-such-profile" }, history);
      await stack.apply("web", fleet({ wait_for_fulfillment: true }, { iam_instance_profile: "no-such-profile" }));
      await stack.advance(30 * MINUTE);
      const web = await stack.reconcile("web", 2);
      expect(web.status).toMatchObject({ phase: "failed", id: stack.live()[0]?.id });
      expect(condition(web, "Ready")).toMatchObject({
        status: "False",
        message: expect.stringMatching(/^Value \(no-such-profile\)/),
      });

      clear();
      await stack.advance(5 * SECOND);
      expect((await stack.reconcile("web")).status.phase).toBe("active");
      expect(stack.writes()).toEqual(["RequestSpotFleet"]);
    },
  );

  test("fails at its deadline, stays known, and recovers when capacity comes", async () => {
    const stack = await newStack();
    const refill = stack.control.emptyPools();
    const web = await stack.apply("web", fleet({ wait_for_fulfillment: true, timeouts: { create: "45s" } }));
    expect(web.status).toMatchObject({ phase: "failed", id: stack.live()[0]?.id, failure: { reason: "Timeout" } });
    refill();
    await stack.advance(10 * SECOND);
    expect((await stack.get("web")).status).toMatchObject({ phase: "active", id: web.status.id });
  });
});

describe("exactly one fleet is made", () => {
  test.each([
    {
      when: "the reply is lost",
      arrange: (stack: Stack) => stack.control.addFault({ action: "RequestSpotFleet", lostReply: true, count: 2 }),
    },
    {
      when: "EC2 answers 500 after it made the fleet",
      arrange: (stack: Stack) => stack.control.addFault({ action: "RequestSpotFleet", when: "after", count: 3 }),
    },
    {
      when: "the id cannot be stored at first",
      arrange: (stack: Stack) => stack.failTableWrites({ matches: () => stack.live().length > 0, count: 4 }),
    },
    {
      when: "every step is delivered twice at once",
      arrange: (stack: Stack) => stack.aroundInvocation(async (_, run) => (await Promise.all([run(), run()]))[0]),
    },
    {
      when: "the new id is unknown to EC2 for two minutes",
      arrange: (stack: Stack) => stack.control.setTimings({ visibilityLagMs: 2 * MINUTE }),
    },
    {
      when: "EC2 takes the retry for another request",
      arrange: (stack: Stack) => {
        stack.control.addFault({ action: "RequestSpotFleet", lostReply: true, count: 1 });
        stack.control.addFault({
          action: "RequestSpotFleet",
          code: "IdempotentParameterMismatch",
          status: 400,
          matches: () => stack.live().length > 0,
        });
      },
    },
  ])("when $when", async ({ arrange }) => {
    const stack = await newStack();
    arrange(stack);
    const web = await stack.apply("web", fleet());
    expect(web.status.phase).toBe("active");
    expect(stack.simulator.fleets().map(({ id }) => id)).toEqual([web.status.id]);
  });

  test("when submissions race", async () => {
    const stack = await newStack();
    const answers = await Promise.all(Array.from({ length: 5 }, () => stack.api("PUT", "/fleets/web", fleet())));
    expect(answers.map(({ status }) => status).sort()).toEqual([200, 200, 200, 200, 202]);
    await stack.settle("web");
    expect(stack.simulator.fleets()).toHaveLength(1);
  });
});
