import type { ApplicationAutoScalingClient } from "@aws-sdk/client-application-auto-scaling";
import type { CloudWatchClient } from "@aws-sdk/client-cloudwatch";
import type { EC2Client } from "@aws-sdk/client-ec2";
import type { ECSClient } from "@aws-sdk/client-ecs";
import type { ElasticLoadBalancingClient } from "@aws-sdk/client-elastic-load-balancing";
import type { ElasticLoadBalancingV2Client } from "@aws-sdk/client-elastic-load-balancing-v2";
import type { EventBridgeClient } from "@aws-sdk/client-eventbridge";
import type { PricingClient } from "@aws-sdk/client-pricing";
import type { ServiceQuotasClient } from "@aws-sdk/client-service-quotas";
import type { SFNClient } from "@aws-sdk/client-sfn";
import type { SQSClient } from "@aws-sdk/client-sqs";
import type { SSMClient } from "@aws-sdk/client-ssm";
import type { Table } from "./table.ts";

export interface Services {
  table: Table;
  ec2: Pick<EC2Client, "send">;
  elb: Pick<ElasticLoadBalancingV2Client, "send">;
  classicElb: Pick<ElasticLoadBalancingClient, "send">;
  ecs: Pick<ECSClient, "send">;
  cloudwatch: Pick<CloudWatchClient, "send">;
  quotas: Pick<ServiceQuotasClient, "send">;
  autoscaling: Pick<ApplicationAutoScalingClient, "send">;
  pricing: Pick<PricingClient, "send">;
  ssm: Pick<SSMClient, "send">;
  sfn: Pick<SFNClient, "send">;
  sqs: Pick<SQSClient, "send">;
  events: Pick<EventBridgeClient, "send">;
}

/** The part of an SDK client's configuration that the host decides. */
export interface Connection {
  region?: string;
  endpoint?: string;
  credentials?: Keys | (() => Promise<Keys>);
}

interface Keys {
  accessKeyId: string;
  secretAccessKey: string;
}

/** Everything a handler takes from the place it runs in: Lambda, the local stack or a simulation. */
export interface Runtime {
  /** The function's environment, as `serverless.yml` declares it. */
  env: Readonly<Record<string, string | undefined>>;
  now(): number;
  /** 32 random hexadecimal digits. */
  randomId(): string;
  /** Takes one JSON log line. */
  write(line: string): void;
  /** The handler brings the client's code, so a bundle holds only the clients it uses. */
  connect<S extends keyof Services>(service: S, create: (connection: Connection) => Services[S]): Services[S];
}

export function setting(runtime: Runtime, name: "TABLE_NAME" | "STATE_MACHINE_ARN" | "EVENT_QUEUE_URL"): string {
  const value = runtime.env[name];
  if (!value) throw new Error(`The environment variable ${name} is not set. Deploy the stack from serverless.yml.`);
  return value;
}
