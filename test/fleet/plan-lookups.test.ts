// What a plan asks AWS, what it makes of the answers, and how it does without them.
import { describe, expect, test } from "vitest";
import type { Plan } from "../../src/api/model.ts";
import {
  AMI,
  fleet,
  GROUP,
  newStack,
  OTHER_AMI,
  type Stack,
  SUBNET_A,
  SUBNET_B,
  templateFleet,
} from "../support/fleets.ts";
import { SECOND } from "../support/stack.ts";

const NAMED = { subnet_id: SUBNET_A, key_name: "ops", vpc_security_group_ids: [GROUP] };
const WATCHED = { rollout: { alarms: ["errors"] } };
const everything = (launch: object = {}) => fleet(WATCHED, { ...NAMED, ...launch });
const reasons = ({ warnings = [] }: Plan) => warnings.map(({ reason }) => reason);

/** Changes what the simulator answers, where it has no dial for that. */
function rewrite(stack: Stack, action: string, list: string, fields: object) {
  stack.aroundCall(async (call, run) => {
    const answer = (await run()) as Record<string, object[]>;
    return call.action === action ? { [list]: answer[list]?.map((one) => ({ ...one, ...fields })) } : answer;
  });
}

describe("before EC2 would refuse it", () => {
  const root = (root_block_device: object) => ({ root_block_device });
  const asIs = () => undefined;

  test.each<[reason: string, launch: object, arrange: (stack: Stack) => unknown]>([
    ["ImageNotFound", {}, ({ control }) => control.registerImage(AMI, { missing: true })],
    ["ImageNotAvailable", {}, (stack) => rewrite(stack, "DescribeImages", "Images", { State: "pending" })],
    ["NoRootDevice", root({ volume_size: 20 }), ({ control }) => control.registerImage(AMI, { instanceStore: true })],
    ["RootDeviceTwice", { ...root({ volume_size: 20 }), ebs_block_device: [{ device_name: "/dev/xvda" }] }, asIs],
    ["VolumeTooSmall", root({ volume_size: 20 }), ({ control }) => control.registerImage(AMI, { rootSizeGiB: 30 })],
    ["InvalidVolume", root({ volume_type: "gp2", iops: 3000 }), asIs],
    ["InvalidVolume", root({ volume_type: "io2" }), asIs],
    ["InvalidVolume", root({ volume_type: "st1" }), asIs],
    ["InvalidVolume", { ebs_block_device: [{ device_name: "/dev/sdf", volume_type: "gp2", throughput: 200 }] }, asIs],
    ["InstanceTypeNotFound", { instance_type: "m5.enormous" }, asIs],
    [
      "ArchitectureMismatch",
      {},
      (stack) =>
        rewrite(stack, "DescribeInstanceTypes", "InstanceTypes", {
          ProcessorInfo: { SupportedArchitectures: ["arm64"] },
        }),
    ],
    ["SubnetNotFound", {}, ({ control }) => control.setSubnetZone(SUBNET_A, null)],
    ["SubnetNotInZone", { availability_zone: "us-east-1b" }, asIs],
    [
      "SubnetsShareZone",
      { subnet_id: `${SUBNET_A},${SUBNET_B}` },
      ({ control }) => control.setSubnetZone(SUBNET_B, "us-east-1a"),
    ],
    ["KeyPairNotFound", {}, ({ control }) => control.setMissing("key-pair", "ops")],
    ["SecurityGroupNotFound", {}, ({ control }) => control.setMissing("security-group", GROUP)],
    ["VpcMismatch", {}, (stack) => rewrite(stack, "DescribeSecurityGroups", "SecurityGroups", { VpcId: "vpc-2" })],
    ["AlarmNotFound", {}, ({ control }) => control.setAlarm("errors", null)],
  ])("a plan warns of %s", async (reason, launch, arrange) => {
    const stack = await newStack();
    arrange(stack);
    const plan = await stack.plan("web", everything(launch));
    expect([plan.action, reasons(plan), plan.unchecked]).toEqual(["create", [reason], []]);
  });

  test("a sound spec has no warning", async () => {
    const stack = await newStack();
    const sound = { subnet_id: `${SUBNET_A},${SUBNET_B}`, ...root({ volume_size: 8, volume_type: "gp3", iops: 4000 }) };
    expect(await stack.plan("web", everything(sound))).toMatchObject({ warnings: [], unchecked: [], notes: [] });
  });

  test("a single instance is checked too, in the words that it would fail with", async () => {
    const stack = await newStack({ kind: "instance" });
    stack.control.registerImage(AMI, { missing: true });
    const box = { ami: AMI, instance_type: "m5.large" };
    const [warning] = (await stack.plan("box", box)).warnings ?? [];
    expect((await stack.apply("box", box)).status.failure).toMatchObject(warning ?? { reason: "a warning" });
  });

  test("a launch template is looked up, and so is what it names", async () => {
    const stack = await newStack();
    stack.control.setBehaviour({ assumeTemplatesExist: false });
    const at = (version: string) =>
      templateFleet({ launch_template_config: [{ launch_template_specification: { name: "web", version } }] });
    expect(reasons(await stack.plan("web", at("1")))).toEqual(["TemplateNotFound"]);

    const LaunchTemplateData = { ImageId: AMI, InstanceType: "m5.xlarge" as const, KeyName: "ops" };
    stack.simulator.call("CreateLaunchTemplate", { LaunchTemplateName: "web", LaunchTemplateData });
    expect(await stack.plan("web", at("1"))).toMatchObject({ warnings: [], quotas: [{ peak_vcpus: 8 }] });
    expect(reasons(await stack.plan("web", at("2")))).toEqual(["TemplateNotFound"]);
    stack.control.registerImage(AMI, { missing: true });
    stack.control.setMissing("key-pair", "ops");
    expect(reasons(await stack.plan("web", at("$Latest")))).toEqual(["ImageNotFound", "KeyPairNotFound"]);
  });

  test("an alarm that is firing matters to a rollout, and not to a create", async () => {
    const stack = await newStack();
    stack.control.setAlarm("errors", "ALARM");
    expect(reasons(await stack.plan("web", fleet(WATCHED)))).toEqual([]);
    expect((await stack.apply("web", fleet(WATCHED))).status.phase).toBe("active");
    const next = fleet(WATCHED, { ami: OTHER_AMI });
    expect(reasons(await stack.plan("web", next))).toEqual(["AlarmFiring"]);
    expect((await stack.apply("web", next)).status.failure?.reason).toBe("AlarmFiring");
  });

  test("an old AMI that is gone is no warning", async () => {
    const stack = await newStack();
    await stack.apply("web", fleet());
    stack.control.registerImage(AMI, { missing: true });
    expect(reasons(await stack.plan("web", fleet({}, { ami: OTHER_AMI })))).toEqual([]);
  });
});

describe("a lookup that fails", () => {
  const SUBJECTS = {
    DescribeImages: "the AMIs",
    DescribeSubnets: "the subnets",
    DescribeSecurityGroups: "the security groups",
    DescribeKeyPairs: "the key pairs",
    DescribeInstanceTypes: "the instance types",
    DescribeAlarms: "the alarms",
    GetServiceQuota: "the Spot vCPU quota",
    DescribeInstances: "what else uses the quota",
    DescribeVolumes: "the attached volumes",
  };
  const next = everything({ ami: OTHER_AMI });

  async function withFleet() {
    const stack = await newStack();
    await stack.apply("web", everything());
    await stack.advance(15 * SECOND);
    return stack;
  }

  test.each(Object.entries(SUBJECTS))(
    "is named, and taken for nothing missing, when %s is denied",
    async (action, subject) => {
      const stack = await withFleet();
      const undo = stack.control.addFault({
        action: action as keyof typeof SUBJECTS,
        code: "AccessDenied",
        status: 403,
      });
      const plan = await stack.plan("web", next);
      expect(plan).toMatchObject({ action: "replace", rollout: { peak_instances: 4 }, warnings: [] });
      expect(plan.unchecked).toEqual([{ subject, reason: "AccessDenied" }]);
      expect(plan.notes.at(-1)).toBe(`Could not check ${subject} (AccessDenied). That blocks nothing.`);
      undo();
      expect((await stack.plan("web", next)).unchecked).toEqual([]);
    },
  );

  test.each(["throttled", "hanging"])("holds the plan up for two seconds at most when all are %s", async (how) => {
    const stack = await withFleet();
    if (how === "throttled") stack.control.addFault({ code: "RequestLimitExceeded" });
    else stack.aroundCall((call, run) => (call.action in SUBJECTS ? new Promise(() => undefined) : run()));
    const start = Date.now();
    const plan = await stack.plan("web", next);
    expect(Date.now() - start).toBeLessThanOrEqual(2 * SECOND);
    expect(plan.unchecked?.map(({ subject }) => subject).sort()).toEqual(Object.values(SUBJECTS).sort());
    expect(plan).toMatchObject({ rollout: { batches: 1 }, warnings: [], lost_volumes: [{ kind: "root" }] });
  });

  test("leaves a template's pools unjudged", async () => {
    const stack = await newStack();
    stack.control.addFault({ action: "DescribeLaunchTemplateVersions", code: "UnauthorizedOperation" });
    const plan = await stack.plan("web", templateFleet());
    expect(plan).toMatchObject({ warnings: [], unchecked: [{ subject: "the launch templates" }] });
  });

  test("still lets the fleet's own peak be held against the quota", async () => {
    const stack = await withFleet();
    stack.control.setQuotas({ spotVcpus: 6 });
    stack.control.addFault({ action: "DescribeInstances" });
    const plan = await stack.plan("web", next);
    expect([reasons(plan), plan.quotas?.[0]?.other_vcpus]).toEqual([["QuotaTooLow"], null]);
  });
});

describe("the calls that plans make", () => {
  test("are for prices alone when nothing is created or replaced", async () => {
    const stack = await newStack();
    await stack.apply("web", everything());
    await stack.apply("lt", templateFleet());
    await stack.advance(15 * SECOND);
    await stack.idle();
    stack.simulator.resetCalls();
    for (const edit of [{}, { target_capacity: 9 }, { target_capacity: 1 }, { tags: { a: "1" } }])
      await stack.plan("web", { ...everything(), ...edit });
    await stack.plan("lt", templateFleet({}, undefined, "2"));
    // A new instance's price depends on the zone of its subnet.
    const { DescribeSpotPriceHistory: _, ...others } = stack.simulator.counts;
    expect(others).toEqual({ DescribeSubnets: 1 });
  });

  test.each(["succeed", "fail"])("are shared by a hundred creates when they %s", async (how) => {
    const stack = await newStack();
    if (how === "fail") stack.control.addFault({ code: "AccessDenied", status: 403 });
    stack.simulator.resetCalls();
    await Promise.all(Array.from({ length: 50 }, (_, index) => stack.plan(`together-${index}`, everything())));
    for (let index = 0; index < 50; index++) await stack.plan(`in-turn-${index}`, everything());
    expect(Object.values(stack.simulator.counts)).toEqual(Array(9).fill(1));
  });

  test("never repeat that something is missing", async () => {
    const stack = await newStack();
    stack.control.setMissing("key-pair", "ops");
    stack.control.registerImage(AMI, { missing: true });
    expect(reasons(await stack.plan("a", everything()))).toEqual(["ImageNotFound", "KeyPairNotFound"]);
    stack.control.reset();
    expect(reasons(await stack.plan("b", everything()))).toEqual([]);
  });

  test("are made anew for a resource that is planned again, and for any after ten seconds", async () => {
    const stack = await newStack();
    await stack.plan("a", fleet());
    stack.control.setQuotas({ spotVcpus: 2 });
    expect(reasons(await stack.plan("a", fleet()))).toEqual(["QuotaTooLow"]);
    stack.control.setQuotas({ spotVcpus: 100 });
    await stack.advance(10 * SECOND);
    expect(reasons(await stack.plan("b", fleet()))).toEqual([]);
  });
});
