import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { packageRoot } from "../../src/lib/package-root.ts";
import { readManifest } from "../../src/local/manifest.ts";
import { startTestStack } from "../support/stack.ts";

const bundleOf = (name: string) => join(packageRoot(), "dist", "functions", `${name}.mjs`);

test("the pruned bundles create, resize, scan and delete a fleet", async () => {
  const handlers = {};
  for (const { name } of readManifest().functions) handlers[name] = (await import(bundleOf(name))).createHandler;
  const stack = await startTestStack({ handlers });
  onTestFinished(stack.close);
  const spec = {
    iam_fleet_role: "arn:aws:iam::111122223333:role/fleet",
    tags: { team: "web" },
    launch_specification: [{ ami: "ami-0123456789abcdef0", instance_type: "m5.large" }],
  };
  await stack.apply("web", { ...spec, target_capacity: 1 });
  await stack.apply("web", { ...spec, target_capacity: 3 });
  await stack.scan();
  expect(stack.simulator.fleets()).toMatchObject([{ targetCapacity: 3, tags: { team: "web" } }]);
  await stack.remove("web");
  expect(stack.errors()).toEqual([]);
});

test("a bundle holds no client or EC2 operation that its handler does not use", async () => {
  const cancel = await readFile(bundleOf("cancel"), "utf8");
  expect(cancel.includes('"CancelSpotFleetRequests"')).toBe(true);
  expect(cancel.includes("AmazonEC2")).toBe(true);
  expect(cancel.includes("CreateTransitGateway")).toBe(false);
  expect((await readFile(bundleOf("validate"), "utf8")).includes("AmazonEC2")).toBe(false);
});
