import { describe, expect, test } from "vitest";
import {
  AMI,
  cancelOutside,
  fleet,
  GROUP,
  idOf,
  newStack,
  ROLE,
  resizeOutside,
  type Stack,
  SUBNET_A,
} from "../support/fleets.ts";
import { MINUTE, SECOND } from "../support/stack.ts";

async function madeOutside(stack: Stack, launch: object = {}, config: object = {}) {
  const LaunchSpecifications = [{ ImageId: AMI, InstanceType: "m5.large" as const, SubnetId: SUBNET_A, ...launch }];
  const SpotFleetRequestConfig = { IamFleetRole: ROLE, TargetCapacity: 2, LaunchSpecifications, ...config };
  const { SpotFleetRequestId: id = "" } = stack.simulator.call("RequestSpotFleet", { SpotFleetRequestConfig });
  await stack.advance(5 * SECOND);
  stack.simulator.resetCalls();
  return id;
}

const adopt = (stack: Stack, id: string, name = "web") => stack.api("POST", `/fleets/${name}/import`, { id });
const publicIp = {
  SubnetId: undefined,
  NetworkInterfaces: [{ DeviceIndex: 0, SubnetId: SUBNET_A, Groups: [GROUP], AssociatePublicIpAddress: true }],
};
const withPublicIp = { vpc_security_group_ids: [GROUP], associate_public_ip_address: true };
const root = { BlockDeviceMappings: [{ DeviceName: "/dev/xvda", Ebs: { VolumeSize: 30 } }] };

describe("an import", () => {
  test.each([
    { what: "no placement", sent: {}, own: {} },
    { what: "empty strings", sent: { Placement: { AvailabilityZone: "" }, IamInstanceProfile: { Name: "" } }, own: {} },
    { what: "user data", sent: { UserData: btoa("#!/bin/sh\n") }, own: { user_data: "#!/bin/sh\n" } },
    { what: "groups that EC2 does not describe", sent: publicIp, own: withPublicIp },
    { what: "a root disk", sent: root, own: { root_block_device: { volume_size: 30 } } },
    {
      what: "a root disk that the user names",
      sent: root,
      own: { ebs_block_device: { device_name: "/dev/xvda", volume_size: 30 } },
    },
  ])("of a fleet with $what writes only our tags, and both specs plan as none", async ({ sent, own }) => {
    const stack = await newStack();
    const id = await madeOutside(stack, sent);
    const { body } = await adopt(stack, id);
    const spec = fleet({}, { subnet_id: SUBNET_A, ...own });
    expect((await stack.plan("web", spec)).changes).toEqual([]);
    await stack.settle("web");
    expect((await stack.plan("web", body.spec)).action).toBe("none");
    expect((await stack.apply("web", spec)).status).toMatchObject({ id, phase: "active" });
    await stack.reconcile("web");
    expect(stack.writes()).toEqual(["CreateTags"]);
    expect(stack.sent("CreateTags")[0].Resources).toEqual([id]);
  });

  test("is then resized in place, and healed after a cancel", async () => {
    const stack = await newStack();
    const id = await madeOutside(stack, publicIp);
    const { body } = await adopt(stack, id);
    expect(idOf(await stack.apply("web", { ...body.spec, target_capacity: 3 }))).toBe(id);
    cancelOutside(stack, id);
    await stack.advance(10 * SECOND);
    expect(stack.running().map((one) => one.securityGroupIds)).toEqual([[GROUP], [GROUP], [GROUP]]);
  });

  test("says when it cannot learn the groups, and takes them from the first apply without replacing", async () => {
    const stack = await newStack();
    const id = await madeOutside(stack, publicIp, { TargetCapacity: 0 });
    expect((await adopt(stack, id)).body.notes.join()).toContain("vpc_security_group_ids");
    const spec = (launch: object) => fleet({ target_capacity: 0 }, { subnet_id: SUBNET_A, ...withPublicIp, ...launch });
    expect(idOf(await stack.apply("web", spec({})))).toBe(id);
    expect((await stack.plan("web", spec({ vpc_security_group_ids: [GROUP, "sg-0123456789abcdef2"] }))).action).toBe(
      "replace",
    );
  });

  test("refuses what it cannot adopt, and writes nothing", async () => {
    const stack = await newStack();
    const managed = idOf(await stack.apply("mine", fleet()));
    const cancelled = await madeOutside(stack);
    cancelOutside(stack, cancelled);
    const odd = await madeOutside(stack, { KernelId: "aki-12345678" });
    const free = await madeOutside(stack);
    const refusals = [
      await adopt(stack, "sfr-00000000-0000-0000-0000-000000000000"),
      await adopt(stack, "nonsense"),
      await adopt(stack, cancelled),
      await adopt(stack, managed),
      await adopt(stack, free, "mine"),
      await adopt(stack, odd),
    ];
    expect(refusals.map(({ status }) => status)).toEqual([404, 422, 409, 409, 409, 422]);
    expect(refusals[3]?.body.detail).toContain("already managed, as mine");
    expect(refusals[5]?.body.errors[0].path).toContain("KernelId");
    expect(stack.writes()).toEqual([]);
  });

  test("can leave capacity to an autoscaler from the first moment", async () => {
    const stack = await newStack();
    const id = await madeOutside(stack);
    const misspelt = await stack.api("POST", "/fleets/web/import", { id, ignore_changes: ["capacity"] });
    expect(misspelt.body.errors[0].path).toMatch(/^ignore_changes/);
    await stack.api("POST", "/fleets/web/import", { id, ignore_changes: ["target_capacity"] });
    resizeOutside(stack, id, 30);
    await stack.advance(MINUTE);
    await stack.reconcile("web");
    expect(stack.live()).toMatchObject([{ targetCapacity: 30 }]);
  });

  test("leaves an instance that has renamed itself alone", async () => {
    const stack = await newStack();
    const id = await madeOutside(stack, {
      TagSpecifications: [{ ResourceType: "instance", Tags: [{ Key: "Name", Value: "web" }] }],
    });
    stack.simulator.call("CreateTags", {
      Resources: [stack.running()[0]?.id ?? ""],
      Tags: [{ Key: "Name", Value: "web-01" }],
    });
    expect((await adopt(stack, id)).body.notes.join()).toContain("left as they are");
    await stack.reconcile("web");
    expect(stack.running()[0]?.tags.Name).toBe("web-01");
  });

  test("waits for a resize in flight, which it would otherwise undo", async () => {
    const stack = await newStack();
    const id = await madeOutside(stack);
    resizeOutside(stack, id, 8);
    expect((await adopt(stack, id)).body.detail).toContain("being modified");
  });

  test("takes the default group as none or as named, and sees any other as an edit", async () => {
    const stack = await newStack();
    await adopt(
      stack,
      await madeOutside(stack, {
        ...publicIp,
        NetworkInterfaces: [{ ...publicIp.NetworkInterfaces[0], Groups: undefined }],
      }),
    );
    const actionFor = async (vpc_security_group_ids?: string[]) =>
      (await stack.plan("web", fleet({}, { subnet_id: SUBNET_A, ...withPublicIp, vpc_security_group_ids }))).action;
    expect([
      await actionFor(),
      await actionFor(stack.running()[0]?.securityGroupIds),
      await actionFor([GROUP]),
    ]).toEqual(["none", "none", "replace"]);
  });

  test("under two names at once succeeds once", async () => {
    const stack = await newStack();
    const id = await madeOutside(stack);
    const answers = await Promise.all([adopt(stack, id, "a"), adopt(stack, id, "b")]);
    expect(answers.map(({ status }) => status).sort()).toEqual([202, 409]);
  });

  test("is offered for each unmanaged fleet, under a free name", async () => {
    const stack = await newStack();
    await stack.apply("my-app", fleet());
    const named = {
      TagSpecifications: [{ ResourceType: "spot-fleet-request", Tags: [{ Key: "Name", Value: " my app!" }] }],
    };
    const ids = [await madeOutside(stack, {}, named), await madeOutside(stack, {}, named)].sort();
    expect((await stack.api("GET", "/unmanaged")).body.items).toMatchObject([
      { id: ids[0], suggested_name: "my-app-2" },
      { id: ids[1], suggested_name: "my-app-3" },
    ]);
  });
});
