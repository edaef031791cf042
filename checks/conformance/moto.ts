// moto is a second opinion on EC2, DynamoDB and the services around a fleet, written by people who never saw our simulator.
import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import {
  DescribeImagesCommand,
  DescribeSpotFleetInstancesCommand,
  DescribeSpotFleetRequestsCommand,
  DescribeSubnetsCommand,
  EC2Client,
} from "@aws-sdk/client-ec2";
import { packageRoot } from "../../src/lib/package-root.ts";
import { mustRun, offlineEnvironment } from "../tools/process.ts";
import { checkReplacement, taggingAsAwsDoes } from "./moto-replacement.ts";
import { checkScaling } from "./moto-scaling.ts";
import { connectionTo, withMoto } from "./moto-server.ts";
import { checkServices } from "./moto-services.ts";
import type { Report } from "./report.ts";
import { ROLE, settle, withStack } from "./stack.ts";

export function judgeWithMoto(report: Report, scratch: string): Promise<void> {
  return withMoto(scratch, async (endpoint, log) => {
    await report.check("the store's tests pass on moto's DynamoDB", async () => {
      const results = join(scratch, "store.json");
      const vitest = [
        "node_modules/vitest/vitest.mjs",
        "run",
        "test/store/store.test.ts",
        "--maxWorkers=1",
        "--reporter=default",
      ];
      const env = { ...offlineEnvironment(scratch, endpoint), SPOTKEEPER_TEST_DYNAMODB: endpoint };
      await mustRun(process.execPath, [...vitest, "--reporter=json", `--outputFile=${results}`], {
        cwd: packageRoot(),
        env,
      });
      assert(JSON.parse(await readFile(results, "utf8")).numPassedTests > 0, "No test ran.");
      assert(log().includes("POST /"), "The tests never called moto.");
    });
    await checkLifecycle(report, endpoint);
    await checkReplacement(report, connectionTo(endpoint));
    await checkServices(report, connectionTo(endpoint));
    await checkScaling(report, connectionTo(endpoint));
  });
}

function checkLifecycle(report: Report, endpoint: string): Promise<void> {
  const ec2 = new EC2Client(connectionTo(endpoint));
  return withStack({ ec2Endpoint: endpoint, aroundCall: taggingAsAwsDoes(ec2) }, async ({ client }) => {
    const { Images } = await ec2.send(new DescribeImagesCommand({ Owners: ["amazon"] }));
    const { Subnets } = await ec2.send(new DescribeSubnetsCommand({}));
    const launch = { ami: Images?.[0]?.ImageId, instance_type: "m5.large", subnet_id: Subnets?.[0]?.SubnetId };
    const spec = {
      iam_fleet_role: ROLE,
      wait_for_fulfillment: true,
      tags: { team: "web" },
      launch_specification: [launch],
    };

    async function liveFleets(): Promise<unknown[]> {
      const { SpotFleetRequestConfigs: all = [] } = await ec2.send(new DescribeSpotFleetRequestsCommand({}));
      const active = all.filter((fleet) => fleet.SpotFleetRequestState === "active");
      return Promise.all(
        active.map(async ({ SpotFleetRequestId: id, SpotFleetRequestConfig: config }) => {
          const { ActiveInstances } = await ec2.send(new DescribeSpotFleetInstancesCommand({ SpotFleetRequestId: id }));
          return { id, target: config?.TargetCapacity, instances: ActiveInstances?.length };
        }),
      );
    }

    let id = "";
    await report.check("a fleet is created on moto's EC2", async () => {
      id = await settle(client, client.fleets.put("web", { ...spec, target_capacity: 2 }));
      assert.deepEqual(await liveFleets(), [{ id, target: 2, instances: 2 }]);
    });
    // moto terminates the excess only for the policy "Default", which the SDK spells "default". So 4 instances stay.
    for (const target_capacity of [4, 1]) {
      await report.check(`it is resized in place to ${target_capacity} on moto's EC2`, async () => {
        await settle(client, client.fleets.put("web", { ...spec, target_capacity }));
        assert.deepEqual(await liveFleets(), [{ id, target: target_capacity, instances: 4 }]);
      });
    }
    await report.check("it is deleted on moto's EC2", async () => {
      await settle(client, client.fleets.delete("web"), "deleted");
      assert.deepEqual(await liveFleets(), []);
    });
  });
}
