// The local stack delivers its events to the packaged zips, which find AWS through their environment alone.
import assert from "node:assert/strict";
import { join } from "node:path";
import type { Handler } from "../../src/local/lambdas.ts";
import { serveServices } from "../../src/local/service-server.ts";
import type { Runtime } from "../../src/runtime/runtime.ts";
import { install } from "../tools/install.ts";
import { offlineEnvironment } from "../tools/process.ts";
import type { Report } from "./report.ts";
import { type Sandbox, startSandbox } from "./sandbox.ts";
import { eventually, ROLE, type Session, settle, withStack } from "./stack.ts";

export interface Unpacked {
  name: string;
  directory: string;
  handler: string;
}

const AMI = "ami-0123456789abcdef0";
const LAUNCH = { ami: AMI, instance_type: "m5.large", volume_tags: { backup: "daily" } };
const SPEC = {
  iam_fleet_role: ROLE,
  target_capacity: 2,
  wait_for_fulfillment: true,
  target_group_arns: ["arn:aws:elasticloadbalancing:us-east-1:111122223333:targetgroup/web/0123456789abcdef"],
  draining_timeout: "1s",
  launch_specification: [LAUNCH],
};

export async function checkZips(report: Report, functions: Unpacked[]): Promise<void> {
  const node = join(await install("node"), "bin", "node");
  const sandboxes = new Map<string, Sandbox>();
  const endpoints: NodeJS.ProcessEnv = {};
  const start = ({ name, directory, handler }: Unpacked, runtime: Runtime): Handler => {
    const env = { ...offlineEnvironment(directory, "http://127.0.0.1:9"), ...endpoints, ...runtime.env };
    const sandbox = startSandbox(node, directory, handler, env);
    sandboxes.set(name, sandbox);
    return sandbox.invoke;
  };
  const handlers = Object.fromEntries(functions.map((each) => [each.name, (runtime: Runtime) => start(each, runtime)]));

  await withStack({ handlers }, async (session) => {
    const { stack } = session;
    const services = await serveServices(stack.cloud.calls);
    Object.assign(endpoints, {
      AWS_ENDPOINT_URL_DYNAMODB: stack.table.url,
      // The simulator answers for EC2 and for every service around it.
      AWS_ENDPOINT_URL: stack.ec2Url,
      AWS_ENDPOINT_URL_SFN: services.url,
      AWS_ENDPOINT_URL_EVENTBRIDGE: services.url,
    });
    try {
      await liveOneLife(report, session);
    } finally {
      for (const sandbox of sandboxes.values()) sandbox.close();
      await services.close();
    }
  });
  for (const { name } of functions) {
    await report.check(`the ${name} zip handled its events on Node 24`, () =>
      assert.match(sandboxes.get(name)?.answered[0] ?? "It answered no event.", /^v24\./),
    );
  }
}

async function liveOneLife(report: Report, { stack, client }: Session): Promise<void> {
  const { simulator } = stack;
  const running = (): string[] =>
    simulator.instances().flatMap(({ state, instanceType }) => (state === "running" ? [instanceType] : []));
  let id = "";

  await report.check("the zips create a fleet and tag its volumes", async () => {
    id = await settle(client, client.fleets.put("web", SPEC));
    assert.deepEqual(running(), ["m5.large", "m5.large"]);
    await eventually("the volumes are tagged", () =>
      simulator.instances().every(({ volumes }) => volumes[0]?.tags.backup === "daily"),
    );
    // It is published after the write that a client sees.
    await eventually("an event is published", () => stack.cloud.publishedEvents.length > 0);
  });
  await report.check("the zips plan it, explain it and plan its delete", async () => {
    assert.equal((await client.fleets.plan("web", SPEC)).action, "none");
    assert.deepEqual((await client.fleets.explain("web")).unchecked, []);
    assert.equal((await client.fleets.planDelete("web")).ends.count, 2);
  });
  await report.check("the zips report its usage", () =>
    eventually("its hours have a price", async () => Boolean((await client.report()).total.spend_usd)),
  );
  await report.check("the zips read its health", () =>
    eventually("both instances are healthy", async () => (await client.fleets.health("web")).healthy.length === 2),
  );
  await report.check("the zips resize it in place", async () => {
    await settle(client, client.fleets.put("web", { ...SPEC, target_capacity: 1 }));
    assert.equal(simulator.fleet(id)?.targetCapacity, 1);
  });
  await report.check("the zips drain and replace it", async () => {
    const spec = {
      ...SPEC,
      target_capacity: 1,
      tags: { team: "web" },
      launch_specification: [{ ...LAUNCH, instance_type: "c5.large" }],
    };
    id = await settle(client, client.fleets.put("web", spec));
    await eventually("only the new instance runs", () => running().join() === "c5.large");
    assert(simulator.counts.DeregisterTargets, "No target was deregistered.");
  });
  await report.check(
    "the zips roll it in batches, behind a classic load balancer, a cluster and an alarm",
    async () => {
      const gated = { ...SPEC, tags: { team: "web" }, load_balancers: ["web"], ecs_cluster: "jobs" };
      const rollout = { max_surge: 1, alarms: ["errors"] };
      await settle(client, client.fleets.put("web", gated));
      const launch_specification = [{ ...LAUNCH, instance_type: "r5.large" }];
      id = await settle(client, client.fleets.put("web", { ...gated, rollout, launch_specification }));
      await eventually("only the new instances run", () => running().join() === "r5.large,r5.large");
      const calls = [
        "DeregisterInstancesFromLoadBalancer",
        "UpdateContainerInstancesState",
        "DescribeAlarms",
        "TerminateInstances",
      ] as const;
      for (const call of calls) assert(simulator.counts[call], `${call} was never called.`);
    },
  );
  await report.check("the scan's zip finds a changed tag, which sends no event, and it is put back", async () => {
    await eventually("the workflow rests", () =>
      stack.cloud.workflows.all().every(({ status }) => status !== "RUNNING"),
    );
    simulator.call("CreateTags", { Resources: [id], Tags: [{ Key: "team", Value: "other" }] });
    await eventually("the tag is back", async () => {
      await stack.scan();
      return simulator.fleet(id)?.tags.team === "web";
    });
  });
  await report.check("the event handler's zip hears of a cancelled fleet, and it is recreated", async () => {
    simulator.call("CancelSpotFleetRequests", { SpotFleetRequestIds: [id], TerminateInstances: true });
    await eventually("a new fleet is active", () =>
      simulator.fleets().some((fleet) => fleet.id !== id && fleet.state === "active"),
    );
  });
  await report.check("the zips delete it", async () => {
    await settle(client, client.fleets.delete("web"), "deleted");
    assert.deepEqual(running(), []);
  });
  await report.check("the zips make and remove a launch template and a scalable target", async () => {
    const owner = {
      iam_fleet_role: ROLE,
      target_capacity: 1,
      autoscaling: { min_capacity: 1, max_capacity: 2 },
      launch_template_config: [{ launch_template: { ami: AMI, instance_type: "m5.large" } }],
    };
    await settle(client, client.fleets.put("owner", owner));
    assert.equal(simulator.control.scaling().targets.length, 1);
    await settle(client, client.fleets.delete("owner"), "deleted");
    assert.deepEqual([simulator.control.scaling().targets, simulator.counts.DeleteLaunchTemplate], [[], 1]);
  });
  await report.check("the zips import a running fleet", async () => {
    const LaunchSpecifications = [{ ImageId: AMI, InstanceType: "r5.large" as const }];
    const SpotFleetRequestConfig = { IamFleetRole: ROLE, TargetCapacity: 1, LaunchSpecifications };
    const { SpotFleetRequestId = "" } = simulator.call("RequestSpotFleet", { SpotFleetRequestConfig });
    await settle(client, client.fleets.import("adopted", SpotFleetRequestId));
    assert.equal(simulator.fleet(SpotFleetRequestId)?.tags["spotkeeper:name"], "adopted");
  });
  await report.check("the zips record why EC2 refused a fleet", async () => {
    simulator.control.addFault({
      action: "RequestSpotFleet",
      code: "UnauthorizedOperation",
      message: "Not allowed here.",
    });
    await settle(client, client.fleets.put("refused", SPEC), "failed");
    assert.match(JSON.stringify((await client.fleets.get("refused")).resource.status), /Not allowed here/);
  });
}
