// Every test on the stack fails if a handler makes a call that its role forbids. This one checks the other direction.
import { expect, test } from "vitest";
import {
  AMI,
  cancelOutside,
  fleet,
  GROUP,
  idOf,
  newStack,
  OTHER_AMI,
  owningFleet,
  ROLE,
  type Stack,
  SUBNET_A,
  TEMPLATE,
  templateFleet,
} from "../support/fleets.ts";
import { GRANTS } from "../support/roles.ts";
import { BALANCED } from "../support/rollouts.ts";
import { autoscaled, scaleOutside } from "../support/scaling.ts";
import { MINUTE, SECOND } from "../support/stack.ts";

const LAUNCHING = ["ec2:RunInstances", "ec2:CreateTags", "iam:PassRole"];
/** Checked by AWS on the function's behalf, with no call of ours. */
const IMPLIED: Record<string, string[]> = {
  "request-with-retry": [...LAUNCHING, "iam:CreateServiceLinkedRole", "ec2:DescribeInstanceStatus"],
  modify: LAUNCHING,
  "sync-scaling": ["ec2:DescribeSpotFleetRequests", "ec2:ModifySpotFleetRequest", "iam:CreateServiceLinkedRole"],
  "on-event": ["sqs:ReceiveMessage", "sqs:DeleteMessage", "sqs:GetQueueAttributes"],
};
const CLASSIC = ["ec2:DescribeClassicLinkInstances", "ec2:DescribeInstances"];
/** What a call needs besides its own action. The load balancers' are from "Elastic Load Balancing API permissions". */
const ALSO_NEEDS: Record<string, string[]> = {
  // It tags the template that it makes.
  "ec2:CreateLaunchTemplate": ["ec2:CreateTags"],
  "elasticloadbalancing:RegisterTargets": [
    "ec2:DescribeInstances",
    "ec2:DescribeInternetGateways",
    "ec2:DescribeSubnets",
    "ec2:DescribeVpcs",
  ],
  "elasticloadbalancing:DescribeInstanceHealth": CLASSIC,
  "elasticloadbalancing:DeregisterInstancesFromLoadBalancer": CLASSIC,
  "elasticloadbalancing:RegisterInstancesWithLoadBalancer": [
    ...CLASSIC,
    "ec2:DescribeAccountAttributes",
    "ec2:DescribeVpcClassicLink",
  ],
};
const TWO_VCPUS = { instance_requirements: { vcpu_count: { min: 2, max: 2 }, memory_mib: { min: 1024 } } };
const box = { ami: AMI, instance_type: "m5.large" };
const instance = { kind: "instance" } as const;

/** Throttles each step once, while the queue for throttled steps is in use. */
function throttleOnce(stack: Stack) {
  const throttled = new Set(["api-read", "api-plan", "api-import", "api-health", "api-report", "scan", "on-event"]);
  stack.aroundCall(async (call, run) => {
    if (
      (["ec2", "elb"].includes(call.service) || call.action === "RegisterScalableTarget") &&
      !throttled.has(call.function)
    ) {
      throttled.add(call.function);
      throw Object.assign(new Error("Request limit exceeded."), { name: "RequestLimitExceeded" });
    }
    const answer = await run();
    return call.action === "put" && (call.input as { pk: string }).pk.startsWith("pace#") ? false : answer;
  });
}

/** As when the read that Decide left has grown too old, so that the next step makes its own. Returns the way to undo. */
function withoutSharedReads(stack: Stack, name: string) {
  return stack.aroundCall(async (call, run) =>
    call.function === name && JSON.stringify(call.input).startsWith('[{"pk":"observation#') ? [] : run(),
  );
}

async function changeAndReplace(stack: Stack) {
  const drained = { ...BALANCED, draining_timeout: "5s" };
  const placed = { subnet_id: SUBNET_A, availability_zone: "us-east-1a" };
  await stack.apply("web", fleet({ ...drained, tags: { a: "1" } }, { ...placed, volume_tags: { a: "1" } }));
  await stack.apply("web", fleet({ ...drained, tags: { b: "1" } }, { ...placed, volume_tags: { b: "1" } }));
  await stack.apply("web", fleet(drained, { ami: OTHER_AMI }));
  await stack.api("POST", "/fleets/web/rollback");
  await stack.settle("web");
  stack.control.interrupt(stack.running()[0]?.id ?? "");
  await stack.apply("lt", templateFleet({}, undefined, "$Latest"));
  await stack.apply(
    "lt",
    templateFleet({ drift_policy: "report" }, [{ instance_type: "m5.large", ...placed }], "$Latest"),
  );
  await stack.apply("box", { ...box, user_data: "#!/bin/sh\n" }, instance);
  await stack.apply(
    "box",
    { ...box, ami: OTHER_AMI, source_dest_check: false, metadata_options: { http_tokens: "required" } },
    instance,
  );
  await stack.api("GET", "/instances/box/explain");
  await stack.remove("box", instance);
  await stack.api("GET", "/fleets");
  await stack.api("GET", "/fleets?instance=i-0123456789abcdef0");
}

/** A rollout with every kind of gate, and a scale-in that is taken back while it drains. */
async function rollInBatches(stack: Stack) {
  const gated = (version: string, target_capacity: number) =>
    templateFleet(
      {
        ...BALANCED,
        target_capacity,
        target_capacity_unit_type: "vcpu",
        load_balancers: ["classic"],
        ecs_cluster: "jobs",
        rollout: { max_surge: "50%", refresh_instances: true, alarms: ["errors"] },
      },
      [TWO_VCPUS],
      version,
    );
  await stack.apply("gated", gated("1", 8));
  await stack.advance(15 * SECOND);
  expect((await stack.apply("gated", gated("$Latest", 8))).status.phase).toBe("active");
  await stack.api("POST", "/fleets/gated/taint");
  expect((await stack.settle("gated")).status.phase).toBe("active");
  await stack.api("GET", "/fleets/gated/health");

  stack.control.setTimings({ targetDrainMs: MINUTE });
  const drains = stack.sent("UpdateContainerInstancesState").length;
  await stack.put("gated", gated("$Latest", 4));
  await stack.until(() => stack.sent("UpdateContainerInstancesState").length > drains);
  await stack.apply("gated", gated("$Latest", 8));
  stack.control.setTimings({ targetDrainMs: SECOND });
}

/** A batch that EC2 cannot fill, so that its history is asked why. */
async function stall(stack: Stack) {
  const undo = withoutSharedReads(stack, "check-health");
  const batches = { rollout: { max_surge: 1, ready_timeout: "30s" } };
  await stack.apply("stalled", fleet(batches));
  const refill = stack.control.emptyPools({ imageId: OTHER_AMI });
  await stack.apply("stalled", fleet(batches, { ami: OTHER_AMI }));
  refill();
  await stack.remove("stalled");
  undo();
}

/** An interruption that no scan has counted yet. */
async function report(stack: Stack) {
  stack.control.interrupt(stack.running().find(({ fleetId }) => fleetId)?.id ?? "");
  await stack.advance(5 * SECOND);
  await stack.api("GET", "/report?by=tag:a");
}

async function plan(stack: Stack) {
  stack.control.setBehaviour({ quotasAreApplied: false });
  const named = { subnet_id: SUBNET_A, key_name: "ops", vpc_security_group_ids: [GROUP] };
  await stack.plan("web", fleet({ rollout: { alarms: ["errors"] } }, named));
  await stack.plan("new", templateFleet());
  stack.control.setParameter("/golden", AMI);
  await stack.plan("golden", fleet({}, { ami: "resolve:ssm:/golden" }));
  await stack.apply("golden", fleet({}, { ami: "resolve:ssm:/golden" }));
  await stack.plan("new", templateFleet({ on_demand_target_capacity: 1 }, [TWO_VCPUS]));
}

/** Budgets that bind, in a fleet whose types and units have to be looked up. */
async function spendBudgets(stack: Stack) {
  const budgets = { spot_max_total_price: "0.1", on_demand_max_total_price: "0.1" };
  const capacity = { target_capacity: 40, on_demand_target_capacity: 8, target_capacity_unit_type: "vcpu" };
  await stack.apply("capped", templateFleet({ ...budgets, ...capacity }, [TWO_VCPUS]));
  const launch_template_config = [{ launch_template_specification: { id: TEMPLATE, version: "1" } }];
  await stack.apply("templated", templateFleet({ ...budgets, target_capacity: 20, launch_template_config }));
  for (const name of ["capped", "templated"]) await stack.api("GET", `/fleets/${name}/explain`);
  await stack.idle();
  await stack.scan();
}

async function fail(stack: Stack) {
  const undo = withoutSharedReads(stack, "read-back");
  await stack.apply("refused", fleet({}, { instance_type: "m5.enormous" }));
  stack.control.failFleets({ instanceProfile: "broken" });
  await stack.apply("broken", fleet({}, { iam_instance_profile: "broken" }));
  await stack.reconcile("broken");
  await stack.api("GET", "/fleets/broken/explain");
  undo();
}

async function adopt(stack: Stack) {
  const launch = { ImageId: AMI, InstanceType: "m5.large" as const };
  const SpotFleetRequestConfig = { IamFleetRole: ROLE, TargetCapacity: 1, LaunchSpecifications: [launch] };
  const id = stack.simulator.call("RequestSpotFleet", { SpotFleetRequestConfig }).SpotFleetRequestId;
  const [request] =
    stack.simulator.call("RequestSpotInstances", { LaunchSpecification: launch }).SpotInstanceRequests ?? [];
  await stack.advance(5 * SECOND);
  await stack.api("GET", "/unmanaged");
  stack.control.addFault({ action: "CreateTags", code: "UnauthorizedOperation", count: 1 });
  await stack.api("POST", "/fleets/adopted/import", { id });
  await stack.api("POST", "/instances/adopted/import", { id: request?.SpotInstanceRequestId });
}

/** On-Demand instances that lack their fleet's tag, so that the fleet is asked for them. */
async function loseFleetTags(stack: Stack) {
  stack.control.setBehaviour({ tagsOnDemandWithFleet: false });
  const spec = templateFleet({ on_demand_target_capacity: 1 });
  await stack.apply("untagged", spec);
  await stack.apply("untagged", { ...spec, allocation_strategy: "diversified" });
  await stack.reconcile("untagged");
  await stack.api("GET", "/fleets/untagged/health");
  const SpotFleetRequestConfig = { ...stack.live().at(-1)?.config, IamFleetRole: ROLE, TargetCapacity: 1 };
  const { SpotFleetRequestId: id } = stack.simulator.call("RequestSpotFleet", {
    SpotFleetRequestConfig: { ...SpotFleetRequestConfig, ClientToken: undefined, TagSpecifications: undefined },
  });
  await stack.advance(5 * SECOND);
  scaleOutside(stack, id ?? "");
  await stack.advance(5 * SECOND);
  await stack.api("POST", "/fleets/untagged-too/import", { id });

  // A stale read that shows no instance does not tell what kind of fleet it is.
  const undo = stack.aroundCall(async (call, run) => {
    const answer = await run();
    if (call.function !== "tag-instances" || call.action !== "DescribeInstances") return answer;
    undo();
    return { Reservations: [] };
  });
  await stack.apply("stale", fleet({}, { volume_tags: { a: "1" } }));
}

/** A name whose earlier fleets are still listed, and a one-time fleet that only the scan sees lose an instance. */
async function runOnce(stack: Stack) {
  await stack.apply("again", box, instance);
  await stack.remove("again", instance);
  await stack.apply("again", box, instance);
  await stack.apply("jobs", fleet({ fleet_type: "request" }));
  await stack.idle();
  await stack.advance(15 * SECOND);
  stack.dropEvents();
  stack.control.interrupt(stack.running().at(-1)?.id ?? "");
  await stack.advance(5 * SECOND);
  await stack.scan();
  stack.dropEvents(false);
}

/** Someone else's scaling is imported and copied, and ours is declared and cut down. */
async function autoscale(stack: Stack) {
  const theirs = { ignore_changes: ["target_capacity"] };
  scaleOutside(stack, idOf(await stack.apply("scaled", fleet(theirs))), "rate(1 day)");
  await stack.plan("scaled", fleet(theirs, { ami: OTHER_AMI }));
  await stack.apply("scaled", fleet(autoscaled(), { ami: OTHER_AMI }));
  await stack.scan();
  await stack.apply("scaled", fleet(autoscaled({ step_scaling: [] }), { ami: OTHER_AMI }));
  await stack.remove("scaled");
}

async function release(stack: Stack) {
  for (const spec of [fleet(autoscaled()), owningFleet()]) {
    await stack.apply("released", spec);
    await stack.api("GET", "/fleets/released/export");
    await stack.api("POST", "/fleets/released/release");
  }
}

/** A template is made for a first fleet, for an edit and for a successor, goes with the resource, and is imported. */
async function ownTemplates(stack: Stack) {
  await stack.apply("owner", templateFleet());
  await stack.apply("owner", owningFleet());
  await stack.apply("owner", owningFleet({}, { ami: OTHER_AMI }));
  await stack.apply("owner", owningFleet({ allocation_strategy: "diversified" }));
  await stack.remove("owner");
  const id = idOf(await stack.apply("owner", owningFleet()));
  await stack.idle();
  await stack.table.delete({ pk: "fleet", sk: "owner" });
  await stack.api("POST", "/fleets/owner/import", { id });
}

async function leaveWorkForTheScan(stack: Stack) {
  await stack.idle();
  stack.dropEvents();
  cancelOutside(stack, idOf(await stack.get("lt")));
  cancelOutside(stack, idOf(await stack.get("web")));
  await stack.advance(5 * SECOND);
  await stack.scan();
  await stack.idle();
  stack.control.setTimings({ visibilityLagMs: 4 * MINUTE });
  stack.control.addFault({ action: ["RequestSpotFleet", "RequestSpotInstances"], lostReply: true });
  await stack.put("lost", fleet());
  await stack.put("lost", box, instance);
  await stack.advance(500);
  await stack.scan();
  await stack.api("DELETE", "/fleets/lost");
  await stack.remove("lost", instance);
  await stack.advance(5 * MINUTE);
  await stack.scan();
}

test("no role allows an action that its handler never needs", async () => {
  const stack = await newStack();
  throttleOnce(stack);
  for (const scene of [
    changeAndReplace,
    rollInBatches,
    stall,
    report,
    plan,
    fail,
    adopt,
    loseFleetTags,
    spendBudgets,
    runOnce,
    autoscale,
    release,
    ownTemplates,
    leaveWorkForTheScan,
  ])
    await scene(stack);

  const unused = stack.cloud.manifest.functions.flatMap(({ name }) => {
    const called = Object.keys(stack.usage.functions[name]?.actions ?? {});
    const needed = [...called, ...called.flatMap((action) => ALSO_NEEDS[action] ?? []), ...(IMPLIED[name] ?? [])];
    return (GRANTS[name] ?? [])
      .filter((action) => !needed.includes(action) && !action.startsWith("logs:"))
      .map((action) => `${name}: ${action}`);
  });
  expect(unused).toEqual([]);
});

test("whoever requests a fleet may read status checks, which replace_unhealthy_instances needs", () => {
  const requesters = Object.values(GRANTS).filter((actions) => actions.includes("ec2:RequestSpotFleet"));
  expect(requesters).toEqual([expect.arrayContaining(["ec2:DescribeInstanceStatus"])]);
});

test("every role allows what AWS checks on its function's behalf", () => {
  const lacking = Object.entries(GRANTS).flatMap(([name, granted]) =>
    [...granted.flatMap((action) => ALSO_NEEDS[action] ?? []), ...(IMPLIED[name] ?? [])]
      .filter((action) => !granted.includes(action))
      .map((action) => `${name}: ${action}`),
  );
  expect(lacking).toEqual([]);
});
