import { readFile, stat } from "node:fs/promises";
import { join } from "node:path";
import { expect, test } from "vitest";
import { packageRoot } from "../../src/lib/package-root.ts";
import { readManifest } from "../../src/local/manifest.ts";
import { fleetTable } from "../../src/spec/attributes/fleet.ts";
import { walkAttributes } from "../../src/spec/table.ts";
import { AMI, fleet, newStack, OTHER_AMI } from "../support/fleets.ts";
import { patched, serving, web } from "../support/rollouts.ts";

const bundleOf = (name: string) => join(packageRoot(), "dist", "functions", `${name}.mjs`);

const NAMES = readManifest().functions.map(({ name }) => name);

async function bundledHandlers() {
  const handlers = {};
  for (const name of NAMES) handlers[name] = (await import(bundleOf(name))).createHandler;
  return handlers;
}

test("the pruned bundles create, resize, scan and delete a fleet", async () => {
  const stack = await newStack({ handlers: await bundledHandlers() });
  await stack.apply("web", fleet({ tags: { team: "web" }, target_capacity: 1 }));
  await stack.apply("web", fleet({ tags: { team: "web" }, target_capacity: 3 }));
  await stack.scan();
  expect(stack.simulator.fleets()).toMatchObject([{ targetCapacity: 3, tags: { team: "web" } }]);
  await stack.remove("web");
  expect(stack.errors()).toEqual([]);
});

test("the pruned bundles roll a fleet through both kinds of load balancer, a cluster and an alarm", async () => {
  const gates = { load_balancers: ["classic"], ecs_cluster: "web", rollout: { max_surge: "50%", alarms: ["errors"] } };
  const stack = await serving(web(gates), { handlers: await bundledHandlers() });
  expect(stack.images()).toEqual(Array(10).fill(AMI));
  expect((await stack.apply("web", patched(gates))).status.phase).toBe("active");
  expect([stack.seen.leastReady, stack.cutOff(), stack.images()]).toEqual([10, [], Array(10).fill(OTHER_AMI)]);
  expect(Object.keys(stack.simulator.counts)).toEqual(
    expect.arrayContaining([
      "DescribeAlarms",
      "DeregisterTargets",
      "DeregisterInstancesFromLoadBalancer",
      "UpdateContainerInstancesState",
      "TerminateInstances",
    ]),
  );
  expect(stack.errors()).toEqual([]);
});

test("the pruned bundles read an SSM parameter, and know its errors by name", async () => {
  const stack = await newStack({ handlers: await bundledHandlers() });
  const spec = fleet({ target_capacity: 0 }, { ami: "resolve:ssm:/golden" });
  await expect(stack.plan("web", spec)).rejects.toThrow("/golden does not exist");
  stack.control.setParameter("/golden", AMI);
  stack.control.addFault({ action: "GetParameter", code: "ThrottlingException", count: 1 });
  expect((await stack.put("web", spec)).spec).toMatchObject({ launch_specification: [{ ami: AMI }] });
});

test.each(NAMES)("%s is under 500 kB", async (name) => {
  expect((await stat(bundleOf(name))).size).toBeLessThan(500_000);
});

test("a bundle holds no client or EC2 operation that its handler does not use", async () => {
  const cancel = await readFile(bundleOf("cancel"), "utf8");
  expect(cancel.includes('"CancelSpotFleetRequests"')).toBe(true);
  expect(cancel.includes("AmazonEC2")).toBe(true);
  expect(cancel.includes("CreateTransitGateway")).toBe(false);
  expect((await readFile(bundleOf("validate"), "utf8")).includes("AmazonEC2")).toBe(false);
});

test("a bundle leaves out the attributes' documentation", async () => {
  const bundle = await readFile(bundleOf("validate"), "utf8");
  const docs = walkAttributes(fleetTable).map(({ attribute }) => attribute.doc);
  expect(bundle.includes("iam_fleet_role")).toBe(true);
  expect(docs.filter((doc) => bundle.includes(doc)).length).toBeLessThan(docs.length / 10);
});
