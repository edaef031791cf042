// The whole stack replaces a fleet on moto, through its gates.
import assert from "node:assert/strict";
import {
  ApplicationAutoScalingClient,
  DescribeScalableTargetsCommand,
  DescribeScalingPoliciesCommand,
} from "@aws-sdk/client-application-auto-scaling";
import {
  CreateTagsCommand,
  DescribeImagesCommand,
  DescribeInstancesCommand,
  DescribeSpotFleetInstancesCommand,
  EC2Client,
  type RequestSpotFleetResponse,
} from "@aws-sdk/client-ec2";
import type { CallHook } from "../../src/local/runtime.ts";
import type { Connection } from "../../src/runtime/runtime.ts";
import type { Report } from "./report.ts";
import { eventually, ROLE, settle, withStack } from "./stack.ts";

const FLEET_TAG = "aws:ec2spot:fleet-request-id";
const CPU = { predefined_metric_type: "EC2SpotFleetRequestAverageCPUUtilization", target_value: 50 };

/** AWS tags a fleet's instances with its id, which is how we find them. moto does not. */
export function taggingAsAwsDoes(ec2: EC2Client): CallHook {
  return async ({ action, input }, run) => {
    const answer = await run();
    if (action !== "RequestSpotFleet" && action !== "ModifySpotFleetRequest") return answer;
    const { SpotFleetRequestId } = (action === "RequestSpotFleet" ? answer : input) as RequestSpotFleetResponse;
    const { ActiveInstances = [] } = await ec2.send(new DescribeSpotFleetInstancesCommand({ SpotFleetRequestId }));
    const Resources = ActiveInstances.flatMap(({ InstanceId }) => InstanceId ?? []);
    await ec2.send(new CreateTagsCommand({ Resources, Tags: [{ Key: FLEET_TAG, Value: SpotFleetRequestId }] }));
    return answer;
  };
}

export function checkReplacement(report: Report, connection: Connection): Promise<void> {
  const ec2 = new EC2Client(connection);
  async function runningTypes(): Promise<(string | undefined)[]> {
    const Filters = [
      { Name: "tag-key", Values: [FLEET_TAG] },
      { Name: "instance-state-name", Values: ["running"] },
    ];
    const { Reservations = [] } = await ec2.send(new DescribeInstancesCommand({ Filters }));
    return Reservations.flatMap(({ Instances = [] }) => Instances).map(({ InstanceType }) => InstanceType);
  }

  return withStack({ ec2Endpoint: connection.endpoint, aroundCall: taggingAsAwsDoes(ec2) }, async ({ client }) => {
    const { Images } = await ec2.send(new DescribeImagesCommand({ Owners: ["amazon"] }));
    const put = (instance_type: string, fields: object = {}): ReturnType<typeof client.fleets.put> =>
      client.fleets.put("gated", {
        iam_fleet_role: ROLE,
        target_capacity: 2,
        launch_specification: [{ ami: Images?.[0]?.ImageId, instance_type }],
        autoscaling: { min_capacity: 2, max_capacity: 4, target_tracking: [CPU] },
        ...fields,
      });

    await report.check("a fleet is replaced on moto, once its successor passes the status checks", async () => {
      await settle(client, put("m5.large"));
      await settle(client, put("c5.large"));
      assert.deepEqual(await runningTypes(), ["c5.large", "c5.large"]);
    });
    await report.check("its scalable target and its policy move to the new fleet on moto", async () => {
      const autoscaling = new ApplicationAutoScalingClient(connection);
      const ResourceId = `spot-fleet-request/${(await client.fleets.get("gated")).resource.status.id}`;
      await eventually("only the new fleet has a target", async () => {
        const { ScalableTargets = [] } = await autoscaling.send(
          new DescribeScalableTargetsCommand({ ServiceNamespace: "ec2" }),
        );
        const found = ScalableTargets.map((each) => `${each.ResourceId} ${each.MinCapacity}-${each.MaxCapacity}`);
        return found.join() === `${ResourceId} 2-4`;
      });
      const { ScalingPolicies } = await autoscaling.send(
        new DescribeScalingPoliciesCommand({ ServiceNamespace: "ec2", ResourceId }),
      );
      assert.equal(ScalingPolicies?.[0]?.TargetTrackingScalingPolicyConfiguration?.TargetValue, CPU.target_value);
    });
    await report.check("a replacement goes back on moto, for an alarm that does not exist", async () => {
      await settle(client, put("r5.large", { rollout: { alarms: ["gone"] } }), "failed");
      assert.equal((await client.fleets.get("gated")).resource.status.failure?.reason, "AlarmNotFound");
      assert.deepEqual(await runningTypes(), ["c5.large", "c5.large"]);
    });
  });
}
