// Key and element names come from the SDK's own schemas, which are generated from AWS's service models.

import {
  DeleteScalingPolicy$,
  DeleteScheduledAction$,
  DeregisterScalableTarget$,
  DescribeScalableTargets$,
  DescribeScalingActivities$,
  DescribeScalingPolicies$,
  DescribeScheduledActions$,
  ListTagsForResource$,
  PutScalingPolicy$,
  PutScheduledAction$,
  RegisterScalableTarget$,
  TagResource$,
  UntagResource$,
} from "@aws-sdk/client-application-auto-scaling";
import { DeleteAlarms$, DescribeAlarms$, PutMetricAlarm$ } from "@aws-sdk/client-cloudwatch";
import {
  CancelSpotFleetRequests$,
  CancelSpotInstanceRequests$,
  CreateLaunchTemplate$,
  CreateLaunchTemplateVersion$,
  CreateTags$,
  DeleteLaunchTemplate$,
  DeleteLaunchTemplateVersions$,
  DeleteTags$,
  DescribeImages$,
  DescribeInstanceAttribute$,
  DescribeInstanceStatus$,
  DescribeInstances$,
  DescribeInstanceTypes$,
  DescribeKeyPairs$,
  DescribeLaunchTemplates$,
  DescribeLaunchTemplateVersions$,
  DescribeSecurityGroups$,
  DescribeSpotFleetInstances$,
  DescribeSpotFleetRequestHistory$,
  DescribeSpotFleetRequests$,
  DescribeSpotInstanceRequests$,
  DescribeSpotPriceHistory$,
  DescribeSubnets$,
  DescribeTags$,
  DescribeVolumes$,
  GetInstanceTypesFromInstanceRequirements$,
  ModifyInstanceAttribute$,
  ModifyInstanceMetadataOptions$,
  ModifyLaunchTemplate$,
  ModifySpotFleetRequest$,
  RequestSpotFleet$,
  RequestSpotInstances$,
  TerminateInstances$,
} from "@aws-sdk/client-ec2";
import {
  DescribeContainerInstances$,
  ListContainerInstances$,
  UpdateContainerInstancesState$,
} from "@aws-sdk/client-ecs";
import {
  DeregisterInstancesFromLoadBalancer$,
  DescribeInstanceHealth$,
  DescribeLoadBalancerAttributes$,
  RegisterInstancesWithLoadBalancer$,
} from "@aws-sdk/client-elastic-load-balancing";
import {
  DeregisterTargets$,
  DescribeTargetGroupAttributes$,
  DescribeTargetHealth$,
  RegisterTargets$,
} from "@aws-sdk/client-elastic-load-balancing-v2";
import { GetProducts$ } from "@aws-sdk/client-pricing";
import { GetAWSDefaultServiceQuota$, GetServiceQuota$ } from "@aws-sdk/client-service-quotas";
import { GetParameter$, PutParameter$ } from "@aws-sdk/client-ssm";
import { NormalizedSchema } from "@smithy/core/schema";
import type { Action } from "../api.ts";

interface Service {
  /** For the Query protocol. EC2 speaks a dialect of its own, and the others the common one. */
  query?: { dialect: Dialect; namespace: string };
  /** For the JSON protocol: what comes before the action in `X-Amz-Target`. */
  jsonTarget?: string;
}

export type Dialect = "ec2" | "common";

export interface Operation extends Service {
  input: NormalizedSchema;
  output: NormalizedSchema;
}

const EC2 = {
  RequestSpotFleet: RequestSpotFleet$,
  ModifySpotFleetRequest: ModifySpotFleetRequest$,
  CancelSpotFleetRequests: CancelSpotFleetRequests$,
  DescribeSpotFleetRequests: DescribeSpotFleetRequests$,
  DescribeSpotFleetInstances: DescribeSpotFleetInstances$,
  DescribeSpotFleetRequestHistory: DescribeSpotFleetRequestHistory$,
  DescribeImages: DescribeImages$,
  DescribeSubnets: DescribeSubnets$,
  DescribeInstances: DescribeInstances$,
  DescribeVolumes: DescribeVolumes$,
  DescribeInstanceAttribute: DescribeInstanceAttribute$,
  ModifyInstanceAttribute: ModifyInstanceAttribute$,
  ModifyInstanceMetadataOptions: ModifyInstanceMetadataOptions$,
  CreateTags: CreateTags$,
  DeleteTags: DeleteTags$,
  DescribeTags: DescribeTags$,
  TerminateInstances: TerminateInstances$,
  RequestSpotInstances: RequestSpotInstances$,
  DescribeSpotInstanceRequests: DescribeSpotInstanceRequests$,
  CancelSpotInstanceRequests: CancelSpotInstanceRequests$,
  DescribeSpotPriceHistory: DescribeSpotPriceHistory$,
  CreateLaunchTemplate: CreateLaunchTemplate$,
  CreateLaunchTemplateVersion: CreateLaunchTemplateVersion$,
  ModifyLaunchTemplate: ModifyLaunchTemplate$,
  DeleteLaunchTemplateVersions: DeleteLaunchTemplateVersions$,
  DeleteLaunchTemplate: DeleteLaunchTemplate$,
  DescribeLaunchTemplates: DescribeLaunchTemplates$,
  DescribeLaunchTemplateVersions: DescribeLaunchTemplateVersions$,
  DescribeInstanceStatus: DescribeInstanceStatus$,
  DescribeInstanceTypes: DescribeInstanceTypes$,
  GetInstanceTypesFromInstanceRequirements: GetInstanceTypesFromInstanceRequirements$,
  DescribeKeyPairs: DescribeKeyPairs$,
  DescribeSecurityGroups: DescribeSecurityGroups$,
};
const ELB = {
  DescribeTargetHealth: DescribeTargetHealth$,
  DeregisterTargets: DeregisterTargets$,
  RegisterTargets: RegisterTargets$,
  DescribeTargetGroupAttributes: DescribeTargetGroupAttributes$,
};
const CLASSIC_ELB = {
  DescribeInstanceHealth: DescribeInstanceHealth$,
  RegisterInstancesWithLoadBalancer: RegisterInstancesWithLoadBalancer$,
  DeregisterInstancesFromLoadBalancer: DeregisterInstancesFromLoadBalancer$,
  DescribeLoadBalancerAttributes: DescribeLoadBalancerAttributes$,
};
const ECS = {
  ListContainerInstances: ListContainerInstances$,
  DescribeContainerInstances: DescribeContainerInstances$,
  UpdateContainerInstancesState: UpdateContainerInstancesState$,
};
const CLOUDWATCH = { DescribeAlarms: DescribeAlarms$, PutMetricAlarm: PutMetricAlarm$, DeleteAlarms: DeleteAlarms$ };
const SCALING = {
  RegisterScalableTarget: RegisterScalableTarget$,
  DeregisterScalableTarget: DeregisterScalableTarget$,
  DescribeScalableTargets: DescribeScalableTargets$,
  DescribeScalingActivities: DescribeScalingActivities$,
  ListTagsForResource: ListTagsForResource$,
  TagResource: TagResource$,
  UntagResource: UntagResource$,
  PutScalingPolicy: PutScalingPolicy$,
  DeleteScalingPolicy: DeleteScalingPolicy$,
  DescribeScalingPolicies: DescribeScalingPolicies$,
  PutScheduledAction: PutScheduledAction$,
  DeleteScheduledAction: DeleteScheduledAction$,
  DescribeScheduledActions: DescribeScheduledActions$,
};
const QUOTAS = { GetServiceQuota: GetServiceQuota$, GetAWSDefaultServiceQuota: GetAWSDefaultServiceQuota$ };
const SSM = { GetParameter: GetParameter$, PutParameter: PutParameter$ };
const PRICING = { GetProducts: GetProducts$ };
const SCHEMAS: Record<Action, typeof RequestSpotFleet$> = {
  ...EC2,
  ...ELB,
  ...CLASSIC_ELB,
  ...ECS,
  ...CLOUDWATCH,
  ...SCALING,
  ...QUOTAS,
  ...PRICING,
  ...SSM,
};

function commonQuery(host: string, version: string): Service["query"] {
  return { dialect: "common", namespace: `http://${host}.amazonaws.com/doc/${version}/` };
}

function serviceOf(action: Action): Service {
  if (action in ELB) return { query: commonQuery("elasticloadbalancing", "2015-12-01") };
  if (action in CLASSIC_ELB) return { query: commonQuery("elasticloadbalancing", "2012-06-01") };
  if (action in ECS) return { jsonTarget: "AmazonEC2ContainerServiceV20141113" };
  if (action in QUOTAS) return { jsonTarget: "ServiceQuotasV20190624" };
  if (action in SSM) return { jsonTarget: "AmazonSSM" };
  if (action in PRICING) return { jsonTarget: "AWSPriceListService" };
  if (action in SCALING) return { jsonTarget: "AnyScaleFrontendService" };
  // Older SDKs speak Query to CloudWatch.
  if (action in CLOUDWATCH)
    return { jsonTarget: "GraniteServiceVersion20100801", query: commonQuery("monitoring", "2010-08-01") };
  return { query: { dialect: "ec2", namespace: "http://ec2.amazonaws.com/doc/2016-11-15/" } };
}

export function operationOf(action: Action): Operation {
  const [, , , , input, output] = SCHEMAS[action];
  return { ...serviceOf(action), input: NormalizedSchema.of(input), output: NormalizedSchema.of(output) };
}

export interface Member {
  name: string;
  schema: NormalizedSchema;
  /** Its name in a request. */
  key: string;
  /** Its name in an answer. */
  element: string;
}

const membersByStructure = new WeakMap<object, Member[]>();

export function membersOf(structure: NormalizedSchema): Member[] {
  const definition = structure.getSchema();
  if (typeof definition !== "object") return [];
  const known = membersByStructure.get(definition);
  if (known) return known;
  const members = [...structure.structIterator()].map(([name, schema]) => {
    const { xmlName: element = name, ec2QueryName } = schema.getMergedTraits();
    return { name, schema, element, key: String(ec2QueryName ?? element.charAt(0).toUpperCase() + element.slice(1)) };
  });
  membersByStructure.set(definition, members);
  return members;
}
