// The calls of a rollout, sent to moto by the production code. Plain SDK calls set each scene, and check what came of it.
import assert from "node:assert/strict";
import { CloudWatchClient, PutMetricAlarmCommand, SetAlarmStateCommand } from "@aws-sdk/client-cloudwatch";
import {
  DescribeImagesCommand,
  DescribeInstancesCommand,
  DescribeVpcsCommand,
  EC2Client,
  RunInstancesCommand,
} from "@aws-sdk/client-ec2";
import { CreateClusterCommand, ECSClient, RegisterContainerInstanceCommand } from "@aws-sdk/client-ecs";
import { CreateLoadBalancerCommand, ElasticLoadBalancingClient } from "@aws-sdk/client-elastic-load-balancing";
import { CreateTargetGroupCommand, ElasticLoadBalancingV2Client } from "@aws-sdk/client-elastic-load-balancing-v2";
import { describeAlarms } from "../../src/aws/alarms.ts";
import { deregisterFromClassic, describeClassicHealth, registerWithClassic } from "../../src/aws/classic-balancers.ts";
import { describeContainers, setContainerState } from "../../src/aws/ecs.ts";
import { meaningOf } from "../../src/aws/errors.ts";
import { terminateInstances } from "../../src/aws/instances.ts";
import { describeSizes, describeStatusChecks } from "../../src/aws/status-checks.ts";
import { deregisterTargets, describeTargets, registerTargets, registrationsIn } from "../../src/aws/target-groups.ts";
import type { Connection } from "../../src/runtime/runtime.ts";
import type { Report } from "./report.ts";

const UNKNOWN_INSTANCE = "i-0123456789abcdef0";

interface Scene {
  report: Report;
  connection: Connection;
  ec2: EC2Client;
  /** Two running instances. */
  first: string;
  second: string;
}

export async function checkServices(report: Report, connection: Connection): Promise<void> {
  const ec2 = new EC2Client(connection);
  const { Images } = await ec2.send(new DescribeImagesCommand({ Owners: ["amazon"] }));
  const launch = { ImageId: Images?.[0]?.ImageId, InstanceType: "m5.large", MinCount: 2, MaxCount: 2 } as const;
  const { Instances = [] } = await ec2.send(new RunInstancesCommand(launch));
  const [first = "", second = ""] = Instances.map(({ InstanceId }) => InstanceId);
  for (const check of [statusChecks, targetGroups, classicBalancers, containers, alarms, termination])
    await check({ report, connection, ec2, first, second });
}

function statesIn(found: ReadonlyMap<string, { state: string }>): Record<string, string> {
  return Object.fromEntries([...found].map(([id, { state }]) => [id, state]));
}

async function statusChecks({ report, ec2, first, second }: Scene): Promise<void> {
  await report.check("status checks are read from moto, past an id that it does not know", async () => {
    const found = await describeStatusChecks(ec2, [first, UNKNOWN_INSTANCE, second]);
    assert.deepEqual(Object.fromEntries(found), { [first]: "ok", [second]: "ok" });
  });
  await report.check("an instance type's size is read from moto", async () => {
    const found = await describeSizes(ec2, ["m5.large"]);
    assert.deepEqual(Object.fromEntries(found), { "m5.large": { vcpu: 2, "memory-mib": 8192 } });
  });
}

async function targetGroups({ report, connection, ec2, first, second }: Scene): Promise<void> {
  const elb = new ElasticLoadBalancingV2Client(connection);
  const { Vpcs } = await ec2.send(new DescribeVpcsCommand({}));
  const group = { Name: "web", Protocol: "HTTP", Port: 80, VpcId: Vpcs?.[0]?.VpcId } as const;
  const arn = (await elb.send(new CreateTargetGroupCommand(group))).TargetGroups?.[0]?.TargetGroupArn ?? "";
  const states = async (): Promise<object> => statesIn(registrationsIn(await describeTargets(elb, arn)));

  await report.check("instances join and leave a target group on moto", async () => {
    await registerTargets(elb, arn, [first, second]);
    assert.deepEqual(await states(), { [first]: "healthy", [second]: "healthy" });
    const leaving = (await describeTargets(elb, arn)).filter(({ id }) => id === first);
    await deregisterTargets(elb, arn, leaving);
    assert.deepEqual(await states(), { [second]: "healthy" });
  });
  await report.check("a target group that moto does not know has no targets", async () => {
    assert.deepEqual(await describeTargets(elb, arn.replace("/web/", "/gone/")), []);
  });
}

async function classicBalancers({ report, connection, first, second }: Scene): Promise<void> {
  const elb = new ElasticLoadBalancingClient(connection);
  const Listeners = [{ Protocol: "HTTP", LoadBalancerPort: 80, InstancePort: 80 }];
  await elb.send(
    new CreateLoadBalancerCommand({ LoadBalancerName: "web", Listeners, AvailabilityZones: ["us-east-1a"] }),
  );
  const states = async (name: string): Promise<object> => statesIn(await describeClassicHealth(elb, name));

  await report.check("instances join and leave a classic load balancer on moto", async () => {
    await registerWithClassic(elb, "web", [first, second]);
    assert.deepEqual(await states("web"), { [first]: "healthy", [second]: "healthy" });
    await deregisterFromClassic(elb, "web", [first]);
    assert.deepEqual(await states("web"), { [second]: "healthy" });
  });
  await report.check("a classic load balancer that moto does not know has no instances", async () => {
    assert.deepEqual(await states("gone"), {});
  });
}

async function containers({ report, connection, first, second }: Scene): Promise<void> {
  const ecs = new ECSClient(connection);
  const cluster = "jobs";
  await ecs.send(new CreateClusterCommand({ clusterName: cluster }));
  for (const instanceId of [first, second]) {
    const instanceIdentityDocument = JSON.stringify({ instanceId });
    await ecs.send(new RegisterContainerInstanceCommand({ cluster, instanceIdentityDocument }));
  }
  const states = async (name: string): Promise<object> =>
    statesIn(await describeContainers(ecs, name, [first, second]));

  await report.check("a container instance is found, drained and put back on moto", async () => {
    const { arn = "", ...found } = (await describeContainers(ecs, cluster, [first])).get(first) ?? {};
    assert.deepEqual(found, { state: "active", connected: true, tasks: 0 });
    await setContainerState(ecs, cluster, [arn], "DRAINING");
    assert.deepEqual(await states(cluster), { [first]: "draining", [second]: "active" });
    await setContainerState(ecs, cluster, [arn], "ACTIVE");
    assert.deepEqual(await states(cluster), { [first]: "active", [second]: "active" });
  });
  await report.check("a cluster that moto does not know has no container instances", async () => {
    assert.deepEqual(await states("gone"), {});
  });
}

async function alarms({ report, connection }: Scene): Promise<void> {
  const cloudwatch = new CloudWatchClient(connection);
  const metric = {
    Namespace: "Web",
    MetricName: "Errors",
    Statistic: "Sum",
    Period: 60,
    EvaluationPeriods: 1,
  } as const;
  const rule = { ...metric, Threshold: 1, ComparisonOperator: "GreaterThanThreshold" } as const;
  for (const AlarmName of ["quiet", "firing", "unnamed"])
    await cloudwatch.send(new PutMetricAlarmCommand({ ...rule, AlarmName }));
  await cloudwatch.send(new SetAlarmStateCommand({ AlarmName: "firing", StateValue: "ALARM", StateReason: "Errors." }));

  await report.check("the named alarms' states are read from moto, without one that does not exist", async () => {
    const found = await describeAlarms(cloudwatch, ["quiet", "firing", "gone"]);
    assert.deepEqual(Object.fromEntries(found), { quiet: "OK", firing: "ALARM" });
  });
}

async function termination({ report, ec2, first, second }: Scene): Promise<void> {
  const stateOf = async (id: string): Promise<string | undefined> => {
    const { Reservations } = await ec2.send(new DescribeInstancesCommand({ InstanceIds: [id] }));
    return Reservations?.[0]?.Instances?.[0]?.State?.Name;
  };
  await report.check("only the named instance is terminated on moto, and a repeat does no harm", async () => {
    await terminateInstances(ec2, [first]);
    await terminateInstances(ec2, [first]);
    assert.deepEqual([await stateOf(first), await stateOf(second)], ["terminated", "running"]);
  });
  await report.check("moto's refusal to terminate an unknown instance is taken as not found", () =>
    assert.rejects(terminateInstances(ec2, [UNKNOWN_INSTANCE]), (error) => meaningOf(error) === "not-found"),
  );
}
