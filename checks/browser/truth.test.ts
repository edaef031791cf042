import { expect, test } from "vitest";
import { AMI, fleetSpec, gate, NEW_AMI, TARGET_GROUP, useWorlds, type World } from "./world.ts";

useWorlds();

const REPORTS = { drift_policy: "report" };

function resize(world: World, id: string | null, TargetCapacity: number): void {
  world.stack.simulator.call("ModifySpotFleetRequest", { SpotFleetRequestId: id ?? "", TargetCapacity });
}

function cancel(world: World, id: string | null): void {
  world.stack.simulator.call("CancelSpotFleetRequests", { SpotFleetRequestIds: [id ?? ""], TerminateInstances: true });
}

async function differs(world: World, name: string, row: RegExp): Promise<void> {
  await world.client.fleets.reconcile(name);
  await world.open(`/fleets/${name}/spec`);
  await world.shows(row, world.card("Desired and observed"));
}

test("each kind of drift, and each waiting edit, is among the differences", async ({ world }) => {
  const { simulator } = world.stack;
  const { status } = await world.apply("web", fleetSpec({ ...REPORTS, spot_price: "0.50" }, { tags: { team: "a" } }));
  await differs(world, "web", /No differences\./);
  simulator.call("CreateTags", {
    Resources: [simulator.instances()[0]?.id ?? ""],
    Tags: [{ Key: "team", Value: "b" }],
  });
  await differs(world, "web", /tags.* drift /);
  cancel(world, status.id);
  await differs(world, "web", /fleet .*cancelled\S* drift /);
  await world.client.fleets.pause("web");
  await world.client.fleets.put("web", fleetSpec(REPORTS, { tags: { team: "a" }, key_name: "ops" }));
  await differs(world, "web", /spot_price – 0\.5 edit /);
  await differs(world, "web", /key_name ops – edit /);

  const { LaunchTemplate } = simulator.call("CreateLaunchTemplate", {
    LaunchTemplateName: "api",
    LaunchTemplateData: { ImageId: AMI },
  });
  const id = LaunchTemplate?.LaunchTemplateId;
  const overrides = [{ instance_type: "c5.large" }, { instance_type: "m5.large" }];
  const launch_template_config = [{ launch_template_specification: { id, version: "1" }, overrides }];
  const api = await world.apply(
    "api",
    fleetSpec({ ...REPORTS, launch_specification: undefined, launch_template_config }),
  );
  simulator.call("ModifySpotFleetRequest", {
    SpotFleetRequestId: api.status.id ?? "",
    LaunchTemplateConfigs: [
      {
        LaunchTemplateSpecification: { LaunchTemplateId: id, Version: "1" },
        Overrides: [{ InstanceType: "c5.large" }],
      },
    ],
  });
  await differs(world, "api", /overrides.*m5\.large.* drift /);
});

test("a full fallback is whole, and outside drift during it still shows", async ({ world }) => {
  world.stack.simulator.control.emptyPools();
  const spec = fleetSpec({
    ...REPORTS,
    launch_specification: undefined,
    on_demand_fallback: { after: "1s", max_capacity: 2 },
    launch_template_config: [{ launch_template: { ami: AMI, instance_type: "m5.large" } }],
  });
  const { status } = await world.apply("web", spec);
  await expect.poll(() => world.stack.scan().then(() => world.running()), { interval: 1000 }).toBe(2);
  await world.open("/");
  await world.shows(/web .*On-Demand fallback.* 2 \/ 2 /, world.page.locator("tbody"));
  resize(world, status.id, 9);
  await differs(world, "web", /target_capacity \d+ 9 drift /);
});

test("trouble does not look healthy, and the page leads with its cause", async ({ world }) => {
  const { page, stack } = world;
  const shrunk = await world.apply("shrunk", fleetSpec({ ...REPORTS, target_capacity: 3 }));
  resize(world, shrunk.status.id, 1);
  stack.simulator.control.emptyPools({ instanceType: "c5.large" });
  await world.apply("empty", fleetSpec({ target_capacity: 1 }, { instance_type: "c5.large" }));
  await world.client.fleets.reconcile("shrunk");
  await world.open("/");
  await world.shows(/^shrunk (drifted|short) .* 1 \/ 3 /, page.getByRole("row", { name: "shrunk" }));
  await world.shows(/^empty short .* 0 \/ 1 /, page.getByRole("row", { name: "empty" }));
  await world.shows("Need attention 2");
  expect(await page.locator("tbody .good").count()).toBe(0);

  await page.clock.install();
  await Promise.all([page.waitForResponse(/explain$/), world.open("/fleets/empty")]);
  await world.shows(
    /^NoSpotCapacity\. .*Pools c5\.large in us-east-1a .*EC2 says .*no Spot capacity.*To do \w/,
    world.card("Causes"),
  );
  const asked = (): number => world.sent.filter(({ path }) => path.endsWith("/explain")).length;
  await expect
    .poll(() => page.clock.fastForward(5000).then(asked), { interval: 500, timeout: 10_000 })
    .toBeGreaterThan(1);
});

test("a fleet at rest whose targets have turned unhealthy is not shown as active", async ({ world }) => {
  const { simulator } = world.stack;
  await world.apply("web", fleetSpec({ target_group_arns: [TARGET_GROUP] }));
  await expect.poll(() => simulator.instances().filter(({ ready }) => ready).length).toBe(2);
  simulator.control.setTargetHealth("unhealthy");
  await world.open("/fleets/web");
  await world.shows(/^Unhealthy\. .*targetgroup\/web/, world.card("Causes"));
  await world.shows("web fleet unhealthy");
});

test("a failed edit says at the top why, and that the old fleet keeps serving", async ({ world }) => {
  const { status } = await world.apply("web", fleetSpec());
  world.stack.simulator.control.registerImage(NEW_AMI, { missing: true });
  await world.apply("web", fleetSpec({}, { ami: NEW_AMI }));
  await world.page.setViewportSize({ width: 1280, height: 600 });
  await world.open("/fleets/web");
  await world.hasInView(NEW_AMI);
  await world.hasInView(`${status.id} keeps serving`);
});

test("a retry's backoff is shown as that, with its time", async ({ world }) => {
  await world.apply("web", fleetSpec());
  world.stack.simulator.control.addFault({ action: "RequestSpotFleet", code: "MaxSpotFleetRequestCountExceeded" });
  await world.client.fleets.put("web", fleetSpec({}, { ami: NEW_AMI }));
  await world.open("/fleets/web");
  await world.shows(/^retry$/, world.page.locator("[aria-current=step]"));
  await world.shows(/\d\d:\d\d:\d\d/, world.card("Workflow"));
});

test("figures are not called live when EC2 cannot be read, or when the stack hangs", async ({ world }) => {
  const { page } = world;
  const { status } = await world.apply("web", fleetSpec());
  await world.open("/fleets/web");
  await world.shows("Live, ");

  const working = world.intercept;
  const hang = gate();
  world.intercept = (request, next) => hang.passed().then(() => next(request));
  await world.shows(/Offline.*Not live.*has not answered within 4 seconds.*Capacity 2 \/ 2/);
  world.intercept = working;
  hang.open();
  await world.shows("Live, ");

  world.stack.simulator.control.addFault({ action: "DescribeSpotFleetRequests", code: "RequestLimitExceeded" });
  cancel(world, status.id);
  await world.shows(/Not live: EC2 was last read at \d/);
  expect(await page.locator(".page-head").innerText()).not.toMatch(/Live, |active/);
  await world.open("/");
  await world.shows(/1 not read from EC2 lately.*web .*stale/);
});
