// What a plan says a change will take, held against what the simulator then sees.
import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { Plan } from "../../src/api/model.ts";
import { AMI, cancelOutside, fleet, idOf, newStack, OTHER_AMI, type Stack, templateFleet } from "../support/fleets.ts";
import { BALANCED, patched, serving, web } from "../support/rollouts.ts";
import { MINUTE, SECOND } from "../support/stack.ts";

const warning = (plan: Plan, reason: string) => plan.warnings?.find((one) => one.reason === reason)?.message;
const surge = (max_surge: number | string, max_unavailable = 0) => ({ rollout: { max_surge, max_unavailable } });
const versioned = (version: string, rollout: object = {}, types = ["m5.large"]) =>
  templateFleet(
    { ...BALANCED, target_capacity: 10, rollout: { refresh_instances: true, ...rollout } },
    types.map((instance_type) => ({ instance_type })),
    version,
  );

describe("a plan says what it supersedes", () => {
  test("a failed edit, until that is withdrawn", async () => {
    const stack = await serving(web());
    stack.control.registerImage(OTHER_AMI, { missing: true });
    await stack.apply("web", patched());
    expect(await stack.plan("web", web())).toMatchObject({ action: "none", supersedes: "edit" });
    expect((await stack.plan("web", patched())).supersedes).toBeNull();
    await stack.apply("web", web());
    expect((await stack.plan("web", web())).supersedes).toBeNull();
  });

  test("a delete, and the fleet that may be kept", async () => {
    const spec = web({ draining_timeout: "5m" });
    const stack = await serving(spec);
    const id = idOf(await stack.get("web"));
    await stack.api("DELETE", "/fleets/web");
    await stack.advance(10 * SECOND);
    const { supersedes, notes } = await stack.plan("web", spec);
    expect([supersedes, notes.join()]).toEqual(["delete", expect.stringContaining(`${id} has not been cancelled`)]);
    expect(idOf(await stack.apply("web", spec))).toBe(id);
  });
});

/** Applies the spec, and answers the plan beside the truth. */
async function planAndApply(before: object, after: object) {
  const stack = await serving(before);
  const plan = Plan.strict().parse(await stack.plan("web", after));
  const most = { instances: 0, vcpus: 0 };
  stack.simulator.onChange(() => {
    const up = stack.simulator.instances().filter(({ state }) => state === "pending" || state === "running");
    const spot = up.filter(({ lifecycle }) => lifecycle === "spot");
    most.instances = Math.max(most.instances, up.length);
    most.vcpus = Math.max(
      most.vcpus,
      spot.length * 2 + spot.filter((one) => /\.xlarge/.test(one.instanceType)).length * 2,
    );
  });
  expect((await stack.apply("web", after)).status.phase).toBe("active");

  // Launches that are less than a boot apart are waited for together.
  const launches = stack.running().flatMap(({ id, launchedAt }) => (stack.first.includes(id) ? [] : launchedAt));
  let [batches, start] = [0, 0];
  for (const at of launches.sort((a, b) => a - b)) if (at >= start + 50 * SECOND) [batches, start] = [batches + 1, at];
  const gone = stack.first.filter((id) => stack.simulator.instance(id)?.state !== "running").length;
  const { rollout, quotas = [] } = plan;
  return {
    planned: { ...rollout, wanted: undefined, vcpus: quotas[0]?.peak_vcpus },
    truth: {
      batches,
      old_instances: gone,
      peak_instances: most.instances,
      least_ready: stack.seen.leastReady,
      vcpus: most.vcpus,
    },
  };
}

describe("the forecast is what happens", () => {
  const mixed = { ...BALANCED, target_capacity: 10, on_demand_target_capacity: 3 };
  const twelve = (weighted_capacity: number) => [{ target_capacity: 12, ...surge(1) }, { weighted_capacity }];
  const oneTime = { fleet_type: "request" };
  const autoscaled = { ignore_changes: ["target_capacity"] };

  test.each<[string, object, object]>([
    ["by default", web(), patched()],
    ["with a surge of 35%", web(), patched(surge("35%"))],
    ["with no surge", web(), patched(surge(0, 4))],
    ["with both limits", web(), patched(surge(1, 2))],
    ["when all go first", web(), patched(surge(0, 10))],
    ["when the fleet grows", web(), patched({ ...surge(4), target_capacity: 16 })],
    ["when the fleet shrinks", web(), patched({ ...surge(2), target_capacity: 4 })],
    ["with a larger type", web(), patched(surge(5), { instance_type: "m5.xlarge" })],
    ["with lighter instances", web(...twelve(4)), patched(...twelve(1))],
    ["with heavier instances", web(...twelve(1)), patched(...twelve(4))],
    [
      "for a capacity that someone else owns",
      web(autoscaled),
      patched({ ...autoscaled, ...surge(5), target_capacity: 1 }),
    ],
    ["with On-Demand units", templateFleet(mixed), templateFleet({ ...mixed, context: "a", ...surge(4) })],
    ["for a one-time fleet", web(oneTime), patched(oneTime)],
    ["from a one-time fleet", web(oneTime), patched(surge(2))],
    ["in a refresh", versioned("1"), versioned("2")],
    ["in a refresh in batches", versioned("1"), versioned("2", { max_surge: 5 })],
    ["in a refresh with no surge", versioned("1"), versioned("2", { max_surge: 0, max_unavailable: 4 })],
    ["in a refresh with both limits", versioned("1"), versioned("2", { max_surge: 1, max_unavailable: 2 })],
    ["in a refresh to another type", versioned("1"), versioned("1", { max_surge: 5 }, ["c5.large"])],
  ])("%s", async (_, before, after) => {
    const { planned, truth } = await planAndApply(before, after);
    expect(planned).toEqual(truth);
  });

  test("a template edit that outdates no instance replaces none", async () => {
    const stack = await serving(versioned("1"));
    const wider = versioned("1", {}, ["m5.large", "c5.large"]);
    expect(await stack.plan("web", wider)).toMatchObject({ action: "update", rollout: null, lost_volumes: [] });
    await stack.apply("web", wider);
    expect(stack.running().map(({ id }) => id)).toEqual(stack.first);
  });

  test("halfway through a rollout, the successor's instances are not counted as old", async () => {
    const stack = await serving(web());
    await stack.put("web", patched(surge(2)));
    await stack.until(() => stack.sent("DeregisterTargets").length === 3);
    const { rollout, notes } = await stack.plan("web", patched(surge(4)));
    expect([rollout?.old_instances, notes.join()]).toEqual([6, expect.stringContaining("estimates")]);
  });
});

describe("under a quota", () => {
  test("a large fleet's plan names a max_surge that fits, and it does", async () => {
    const large = { target_capacity: 200 };
    const stack = await serving(web(large));
    stack.control.setQuotas({ spotVcpus: 600 });
    const plan = await stack.plan("web", patched(large));
    expect(plan.quotas).toEqual([{ family: "Standard", peak_vcpus: 800, other_vcpus: 0, limit_vcpus: 600 }]);
    expect(warning(plan, "QuotaTooLow")).toContain("Set rollout.max_surge to 50% or less");
    expect(plan.notes).toContain(warning(plan, "QuotaTooLow"));

    expect((await stack.plan("web", patched({ ...large, ...surge("51%") }))).warnings).toHaveLength(1);
    const advised = patched({ ...large, ...surge("50%") });
    expect((await stack.plan("web", advised)).warnings).toEqual([]);
    expect([(await stack.apply("web", advised)).status.phase, stack.seen.leastReady]).toEqual(["active", 200]);
  });

  test("with no room above the fleet, the advice is to let old instances go first, and it works", async () => {
    const three = { target_capacity: 3 };
    const stack = await serving(web(three));
    stack.control.setQuotas({ spotVcpus: 6 });
    expect(warning(await stack.plan("web", patched(three)), "QuotaTooLow")).toContain(
      "max_surge to 0 and max_unavailable to 1,",
    );
    expect((await stack.apply("web", patched({ ...three, ...surge(0, 1) }))).status.phase).toBe("active");
  });

  test.each([
    { when: "others use part of it", vcpus: 50, spec: patched(), says: /24 are used elsewhere.*max_surge to 30% / },
    {
      when: "the new fleet alone is too large",
      vcpus: 40,
      spec: patched(),
      says: /ask for less: no rollout.max_surge/,
    },
    { when: "it cannot be batched", vcpus: 50, spec: patched({ fleet_type: "request" }), says: /cannot help/ },
    {
      when: "only some pools need too much",
      vcpus: 64,
      spec: patched({
        launch_specification: ["m5.large", "m5.xlarge"].map((instance_type) => ({ ami: AMI, instance_type })),
      }),
      says: /may need 60 /,
    },
  ])("the warning is apt when $when", async ({ vcpus, spec, says }) => {
    const stack = await serving(web());
    await stack.apply("other", fleet({ target_capacity: 3 }, { instance_type: "c5.2xlarge" }));
    await stack.apply("gpu", fleet({}, { instance_type: "g4dn.xlarge" }));
    stack.control.setQuotas({ spotVcpus: vcpus });
    expect(warning(await stack.plan("web", spec), "QuotaTooLow")).toMatch(says);
  });

  test("a create is held to its own family's quota, or to AWS's default where none is applied", async () => {
    const stack = await newStack();
    stack.control.setQuotas({ spotVcpus: { g: 0 } });
    stack.control.setBehaviour({ quotasAreApplied: false });
    expect((await stack.plan("web", fleet())).warnings).toEqual([]);
    const plan = await stack.plan("gpu", fleet({}, { instance_type: "g4dn.xlarge" }));
    expect(warning(plan, "QuotaTooLow")).toMatch(/needs 8 G and VT .*L-3819A6DF\) is 0\. Raise the quota/);
  });

  test("types that EC2 chooses are checked only if the capacity counts vCPUs", async () => {
    const stack = await newStack();
    const chosen = [{ instance_requirements: { vcpu_count: { min: 4 }, memory_mib: { min: 1024 } } }];
    const counted = await stack.plan(
      "web",
      templateFleet({ target_capacity: 16, target_capacity_unit_type: "vcpu" }, chosen),
    );
    expect(counted).toMatchObject({ rollout: { peak_instances: 4 }, quotas: [{ peak_vcpus: 16 }], unchecked: [] });
    const plan = await stack.plan("web", templateFleet({}, chosen));
    expect(plan).toMatchObject({ quotas: [], unchecked: [{ reason: "InstanceRequirements" }] });
  });
});

describe("when Spot has nothing to give", () => {
  test("the plan says what max_unavailable means", async () => {
    const stack = await serving(web());
    expect((await stack.plan("web", patched())).notes.join()).toContain("they stay and the change fails");
    expect((await stack.plan("web", patched(surge(0, 3)))).notes.join()).toMatch(/up to 3 units ahead.*stays missing/);
  });

  test("a fleet that cannot fill itself is a warning, unless the edit brings other pools", async () => {
    const stack = await serving(web());
    stack.control.emptyPools({ instanceType: "m5.large" });
    for (const id of stack.first.slice(0, 4)) stack.control.interrupt(id);
    await stack.advance(3 * MINUTE);
    const said = async (spec: object) => warning(await stack.plan("web", spec), "NoSpotCapacity");
    expect(await said(patched())).toMatch(/only 6 of 10 units.*raise rollout.max_unavailable/);
    expect(await said(patched(surge(0, 10)))).toContain("may leave none");
    expect(await said(patched({}, { instance_type: "c5.large" }))).toBeUndefined();
  });
});

describe("data that is lost", () => {
  const builder = parse(readFileSync("examples/builder.yaml", "utf8")).spec;
  const grown = { ...builder, root_block_device: { ...builder.root_block_device, volume_size: 300 } };
  const disks = {
    ebs_block_device: [
      { device_name: "/dev/sdf", volume_size: 100 },
      { device_name: "/dev/sdg", volume_size: 50, delete_on_termination: false },
    ],
  };
  const volumeIds = (stack: Stack) =>
    stack.simulator.call("DescribeVolumes", {}).Volumes?.map(({ VolumeId }) => VolumeId);

  test.each(["running", "stopped"])("growing a %s instance's root volume names the volume that goes", async (state) => {
    const stack = await serving(builder, { kind: "instance" });
    const [id] = volumeIds(stack) ?? [];
    const refill = stack.control.emptyPools();
    if (state === "stopped") stack.control.interrupt(stack.first[0] ?? "");
    await stack.advance(2 * MINUTE);
    const plan = await stack.plan("web", grown);
    expect(plan.lost_volumes).toEqual([{ kind: "root", device: "/dev/xvda", size_gib: 200, id }]);
    expect(warning(plan, "DataLoss")).toContain(
      `deletes its root volume /dev/xvda (200 GiB, ${id}). The data there is lost`,
    );
    refill();
    await stack.apply("web", grown);
    await stack.advance(MINUTE);
    expect(volumeIds(stack)).not.toContain(id);
  });

  test("a fleet's plan tells the volumes that go from those that stay", async () => {
    const stack = await serving(web({}, disks));
    const plan = await stack.plan("web", patched({}, disks));
    expect(warning(plan, "DataLoss")).toContain(
      "10 old instances deletes each one's root volume /dev/xvda (8 GiB) and EBS volume /dev/sdf (100 GiB).",
    );
    expect(plan.notes.join()).toContain("Not deleted: the EBS volume /dev/sdg (50 GiB)");

    stack.control.addFault({ action: "DescribeVolumes", code: "UnauthorizedOperation" });
    const fromSpec = await stack.plan("web", patched({}, disks));
    expect(fromSpec.lost_volumes?.map(({ device }) => device)).toEqual(["/dev/xvda", "/dev/sdf"]);
  });

  const ephemeral = { ephemeral_block_device: [{ device_name: "/dev/sdb", virtual_name: "ephemeral0" }] };
  const kept = { root_block_device: { delete_on_termination: false } };
  const stopping = { instance_interruption_behaviour: "stop" };
  test.each<[string, object, object, string[], boolean]>([
    ["a fleet has only root volumes", web(), patched(), ["root"], false],
    ["interruptions keep those", web(stopping), patched(stopping), ["root"], true],
    ["the root volume outlives its instance", web({}, kept), patched(), [], false],
    ["the instances are kept", web({}, disks), patched({ terminate_instances_on_delete: false }), [], false],
    ["instance store is mapped", web({}, ephemeral), patched(), ["root", "instance-store"], true],
    [
      "the type has instance store",
      web({}, { instance_type: "m5d.large" }),
      patched(),
      ["root", "instance-store"],
      true,
    ],
    ["the fleet is scaled in", web({}, disks), web({ target_capacity: 4 }, disks), ["root", "ebs"], true],
    ["the fleet is scaled out", web({}, disks), web({ target_capacity: 14 }, disks), [], false],
    ["templates change for new instances only", templateFleet(), templateFleet({}, undefined, "2"), [], false],
  ])("when %s", async (_, before, after, kinds, warns) => {
    const plan = await (await serving(before)).plan("web", after);
    expect([plan.lost_volumes?.map(({ kind }) => kind), warning(plan, "DataLoss") !== undefined]).toEqual([
      kinds,
      warns,
    ]);
  });

  test("a refresh loses the volumes that only the template knows of", async () => {
    const stack = await newStack();
    const BlockDeviceMappings = [{ DeviceName: "/dev/sdf", Ebs: { VolumeSize: 70, DeleteOnTermination: true } }];
    const LaunchTemplateData = { ImageId: AMI, InstanceType: "m5.large" as const, BlockDeviceMappings };
    stack.simulator.call("CreateLaunchTemplate", { LaunchTemplateName: "web", LaunchTemplateData });
    const next = { ...LaunchTemplateData, ImageId: OTHER_AMI };
    stack.simulator.call("CreateLaunchTemplateVersion", { LaunchTemplateName: "web", LaunchTemplateData: next });
    const at = (version: string) => ({
      ...versioned(version),
      launch_template_config: [{ launch_template_specification: { name: "web", version } }],
    });
    await stack.apply("web", at("1"));
    await stack.advance(15 * SECOND);
    const plan = await stack.plan("web", at("$Latest"));
    expect([plan.action, warning(plan, "DataLoss")]).toEqual(["update", expect.stringContaining("/dev/sdf (70 GiB)")]);
    expect(plan.notes.join()).not.toContain("stay as they are");
  });

  test("a taint can be planned, and one that waits is planned with the next edit", async () => {
    const stack = await serving(builder, { kind: "instance" });
    const planTaint = (value: string) => stack.api("POST", `/instances/web/plan?taint=${value}`, builder);
    const lost = { action: "replace", lost_volumes: [{ size_gib: 200 }] };
    expect((await planTaint("true")).body).toMatchObject(lost);
    expect((await planTaint("false")).body).toMatchObject({ action: "none", lost_volumes: [] });
    expect((await planTaint("yes")).status).toBe(422);
    await stack.api("POST", "/instances/web/pause");
    await stack.api("POST", "/instances/web/taint");
    expect(await stack.plan("web", builder)).toMatchObject(lost);
  });

  test.each([
    { terminate: false, old: 10 },
    { terminate: true, old: 0 },
  ])("after an outside cancel, $old instances are left to lose", async ({ terminate, old }) => {
    const stack = await serving(web({ drift_policy: "report" }, disks));
    cancelOutside(stack, idOf(await stack.get("web")), terminate);
    await stack.advance(3 * MINUTE);
    const plan = await stack.plan("web", patched({}, disks));
    expect([plan.rollout?.old_instances, warning(plan, "DataLoss") !== undefined]).toEqual([old, old > 0]);
  });
});
