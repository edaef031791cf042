import { expect, test } from "vitest";
import { readPages } from "../../src/aws/ec2.ts";
import { fleet, newStack } from "../support/fleets.ts";
import { SECOND } from "../support/stack.ts";

test("a fleet whose volumes take longer to read and tag than a step lives still settles", async () => {
  const stack = await newStack({ simulator: { callLogLimit: 0 } });
  stack.dropEvents();
  // One after another, the 11 pages of volumes would outlast a step's minute. The 11 calls that tag them take two steps.
  stack.aroundCall(async ({ action }, run) => {
    const ms = { DescribeVolumes: 10 * SECOND, CreateTags: 3 * SECOND }[action];
    if (ms) await new Promise((resolve) => setTimeout(resolve, ms));
    return run();
  });
  const disks = ["b", "c", "d", "e"].map((letter) => ({ device_name: `/dev/sd${letter}`, volume_size: 1 }));
  const spec = fleet(
    { target_capacity: 1_100, wait_for_fulfillment: true },
    { volume_tags: { team: "data" }, ebs_block_device: disks },
  );
  expect((await stack.apply("web", spec)).status.phase).toBe("active");
  const Filters = [{ Name: "tag:team", Values: ["data"] }];
  const page = async (NextToken?: string) => stack.simulator.call("DescribeVolumes", { Filters, NextToken });
  expect(await readPages(page, ({ Volumes = [] }) => Volumes)).toHaveLength(5_500);
  expect(stack.executions.flatMap(({ states }) => states.flatMap(({ errors }) => errors))).toEqual([]);
});
