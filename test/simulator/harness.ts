import { ApplicationAutoScaling } from "@aws-sdk/client-application-auto-scaling";
import { CloudWatch } from "@aws-sdk/client-cloudwatch";
import { EC2, type SpotFleetRequestConfigData } from "@aws-sdk/client-ec2";
import { ECS } from "@aws-sdk/client-ecs";
import { ElasticLoadBalancing } from "@aws-sdk/client-elastic-load-balancing";
import { ElasticLoadBalancingV2 } from "@aws-sdk/client-elastic-load-balancing-v2";
import { Pricing } from "@aws-sdk/client-pricing";
import { ServiceQuotas } from "@aws-sdk/client-service-quotas";
import { SSM } from "@aws-sdk/client-ssm";
import { onTestFinished } from "vitest";
import {
  createSimulator,
  type SimulatorEvent,
  type SimulatorOptions,
  serveSimulator,
} from "../../src/simulator/index.ts";

export const START = Date.parse("2030-01-01T00:00:00Z");
export const HOUR = 3_600_000;
export const ROLE = "arn:aws:iam::111122223333:role/fleet-role";
export const AMI = "ami-000000000000000a1";
export const SUBNET_A = "subnet-0000000000000000a";
export const SUBNET_B = "subnet-0000000000000000b";
export const TEMPLATE = { LaunchTemplateId: "lt-00000000000000001", Version: "1" };
export const LAUNCH = { ImageId: AMI, InstanceType: "m5.large" } as const;
export const GROUP = "arn:aws:elasticloadbalancing:us-east-1:111122223333:targetgroup/web/0123456789abcdef";
export const BALANCED = {
  LoadBalancersConfig: {
    TargetGroupsConfig: { TargetGroups: [{ Arn: GROUP }] },
    ClassicLoadBalancersConfig: { ClassicLoadBalancers: [{ Name: "web" }] },
  },
};

export type Config = Partial<SpotFleetRequestConfigData>;

export function fleetConfig(config: Config = {}): SpotFleetRequestConfigData {
  const launches = config.LaunchTemplateConfigs ? {} : { LaunchSpecifications: [LAUNCH] };
  return { IamFleetRole: ROLE, TargetCapacity: 2, ...launches, ...config };
}

/** A simulator on a clock that the test moves, and the real SDK talking to it over HTTP. */
export async function start(options: SimulatorOptions = {}) {
  let time = START;
  // Unless a test is about them, an instance boots and gives its quota back at once.
  const timings = { pendingMs: 0, bootMs: 0, quotaReleaseMs: 0, ...options.timings };
  const simulator = createSimulator({ seed: 1, now: () => time, ...options, timings });
  const server = await serveSimulator(simulator);
  const connection = { endpoint: server.url, maxAttempts: 1 };
  const ec2 = new EC2(connection);
  const elb = new ElasticLoadBalancingV2(connection);
  const events: SimulatorEvent[] = [];
  simulator.onEvent((event) => events.push(event));
  onTestFinished(async () => {
    await server.close();
    simulator.close();
  });

  function pass(ms: number) {
    time += ms;
    simulator.fleets();
  }
  async function request(config?: Config) {
    return (await ec2.requestSpotFleet({ SpotFleetRequestConfig: fleetConfig(config) })).SpotFleetRequestId as string;
  }
  async function launch(config?: Config) {
    const id = await request(config);
    pass(1000);
    return id;
  }
  async function describe(id: string) {
    const [fleet] = (await ec2.describeSpotFleetRequests({ SpotFleetRequestIds: [id] })).SpotFleetRequestConfigs ?? [];
    return {
      state: fleet?.SpotFleetRequestState,
      activity: fleet?.ActivityStatus,
      Tags: fleet?.Tags,
      ...fleet?.SpotFleetRequestConfig,
    };
  }
  async function history(id: string) {
    const answer = await ec2.describeSpotFleetRequestHistory({ SpotFleetRequestId: id, StartTime: new Date(0) });
    return (
      answer.HistoryRecords?.map(({ EventInformation: it }) =>
        `${it?.EventSubType} ${it?.EventDescription ?? ""}`.trim(),
      ) ?? []
    );
  }
  async function running(id: string) {
    const { Reservations = [] } = await ec2.describeInstances({
      Filters: [
        { Name: "tag:aws:ec2spot:fleet-request-id", Values: [id] },
        { Name: "instance-state-name", Values: ["running"] },
      ],
    });
    return Reservations.flatMap(({ Instances = [] }) => Instances);
  }
  async function runningIds(id: string) {
    return (await running(id)).map((instance) => instance.InstanceId as string);
  }
  function cancel(id: string, TerminateInstances = true) {
    return ec2.cancelSpotFleetRequests({ SpotFleetRequestIds: [id], TerminateInstances });
  }
  const { control } = simulator;
  return {
    simulator,
    control,
    url: server.url,
    ec2,
    elb,
    classicElb: new ElasticLoadBalancing(connection),
    ecs: new ECS(connection),
    cloudwatch: new CloudWatch(connection),
    quotas: new ServiceQuotas(connection),
    autoscaling: new ApplicationAutoScaling(connection),
    ssm: new SSM(connection),
    pricing: new Pricing(connection),
    events,
    pass,
    request,
    launch,
    describe,
    history,
    running,
    runningIds,
    cancel,
  };
}
