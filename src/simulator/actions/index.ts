import type { Action, Input, Output } from "../api.ts";
import { Ec2Error } from "../errors.ts";
import type { World } from "../world.ts";
import { deleteAlarms, putMetricAlarm } from "./alarm-writes.ts";
import { describeAlarms } from "./alarms.ts";
import {
  deregisterInstancesFromLoadBalancer,
  describeInstanceHealth,
  describeLoadBalancerAttributes,
  registerInstancesWithLoadBalancer,
} from "./classic-load-balancers.ts";
import {
  describeContainerInstances,
  listContainerInstances,
  updateContainerInstancesState,
} from "./container-instances.ts";
import {
  describeSpotFleetInstances,
  describeSpotFleetRequestHistory,
  describeSpotFleetRequests,
} from "./fleet-reads.ts";
import { cancelSpotFleetRequests, modifySpotFleetRequest, requestSpotFleet } from "./fleet-writes.ts";
import { modifyInstanceAttribute, modifyInstanceMetadataOptions } from "./instance-settings.ts";
import { describeInstanceStatus } from "./instance-status.ts";
import { describeInstanceAttribute, describeInstances, terminateInstances } from "./instances.ts";
import {
  describeImages,
  describeInstanceTypes,
  describeKeyPairs,
  describeSecurityGroups,
  describeSpotPriceHistory,
  describeSubnets,
  getInstanceTypesFromInstanceRequirements,
} from "./lookups.ts";
import { getParameter, putParameter } from "./parameters.ts";
import { getProducts } from "./price-list.ts";
import {
  deregisterScalableTarget,
  describeScalableTargets,
  describeScalingActivities,
  listTagsForResource,
  registerScalableTarget,
  tagResource,
  untagResource,
} from "./scalable-targets.ts";
import { deleteScalingPolicy, describeScalingPolicies, putScalingPolicy } from "./scaling-policies.ts";
import { deleteScheduledAction, describeScheduledActions, putScheduledAction } from "./scheduled-actions.ts";
import { getAwsDefaultServiceQuota, getServiceQuota } from "./service-quotas.ts";
import { cancelSpotInstanceRequests, describeSpotInstanceRequests, requestSpotInstances } from "./spot-requests.ts";
import { createTags, deleteTags, describeTags } from "./tagging.ts";
import {
  deregisterTargets,
  describeTargetGroupAttributes,
  describeTargetHealth,
  registerTargets,
} from "./target-groups.ts";
import { describeLaunchTemplates, describeLaunchTemplateVersions } from "./template-reads.ts";
import {
  createLaunchTemplate,
  createLaunchTemplateVersion,
  deleteLaunchTemplate,
  deleteLaunchTemplateVersions,
  modifyLaunchTemplate,
} from "./template-writes.ts";
import { describeVolumes } from "./volumes.ts";

const HANDLERS: { [A in Action]: (world: World, input: Input<A>) => Output<A> } = {
  RequestSpotFleet: requestSpotFleet,
  ModifySpotFleetRequest: modifySpotFleetRequest,
  CancelSpotFleetRequests: cancelSpotFleetRequests,
  DescribeSpotFleetRequests: describeSpotFleetRequests,
  DescribeSpotFleetInstances: describeSpotFleetInstances,
  DescribeSpotFleetRequestHistory: describeSpotFleetRequestHistory,
  DescribeImages: describeImages,
  DescribeSubnets: describeSubnets,
  DescribeInstances: describeInstances,
  DescribeVolumes: describeVolumes,
  DescribeInstanceAttribute: describeInstanceAttribute,
  ModifyInstanceAttribute: modifyInstanceAttribute,
  ModifyInstanceMetadataOptions: modifyInstanceMetadataOptions,
  CreateTags: createTags,
  DeleteTags: deleteTags,
  DescribeTags: describeTags,
  TerminateInstances: terminateInstances,
  RequestSpotInstances: requestSpotInstances,
  DescribeSpotInstanceRequests: describeSpotInstanceRequests,
  CancelSpotInstanceRequests: cancelSpotInstanceRequests,
  DescribeSpotPriceHistory: describeSpotPriceHistory,
  CreateLaunchTemplate: createLaunchTemplate,
  CreateLaunchTemplateVersion: createLaunchTemplateVersion,
  ModifyLaunchTemplate: modifyLaunchTemplate,
  DeleteLaunchTemplate: deleteLaunchTemplate,
  DeleteLaunchTemplateVersions: deleteLaunchTemplateVersions,
  DescribeLaunchTemplates: describeLaunchTemplates,
  DescribeLaunchTemplateVersions: describeLaunchTemplateVersions,
  DescribeTargetHealth: describeTargetHealth,
  DeregisterTargets: deregisterTargets,
  DescribeInstanceStatus: describeInstanceStatus,
  DescribeInstanceTypes: describeInstanceTypes,
  GetInstanceTypesFromInstanceRequirements: getInstanceTypesFromInstanceRequirements,
  DescribeKeyPairs: describeKeyPairs,
  DescribeSecurityGroups: describeSecurityGroups,
  RegisterTargets: registerTargets,
  DescribeTargetGroupAttributes: describeTargetGroupAttributes,
  DescribeInstanceHealth: describeInstanceHealth,
  RegisterInstancesWithLoadBalancer: registerInstancesWithLoadBalancer,
  DeregisterInstancesFromLoadBalancer: deregisterInstancesFromLoadBalancer,
  DescribeLoadBalancerAttributes: describeLoadBalancerAttributes,
  ListContainerInstances: listContainerInstances,
  DescribeContainerInstances: describeContainerInstances,
  UpdateContainerInstancesState: updateContainerInstancesState,
  DescribeAlarms: describeAlarms,
  PutMetricAlarm: putMetricAlarm,
  DeleteAlarms: deleteAlarms,
  RegisterScalableTarget: registerScalableTarget,
  DeregisterScalableTarget: deregisterScalableTarget,
  DescribeScalableTargets: describeScalableTargets,
  DescribeScalingActivities: describeScalingActivities,
  ListTagsForResource: listTagsForResource,
  TagResource: tagResource,
  UntagResource: untagResource,
  PutScalingPolicy: putScalingPolicy,
  DeleteScalingPolicy: deleteScalingPolicy,
  DescribeScalingPolicies: describeScalingPolicies,
  PutScheduledAction: putScheduledAction,
  DeleteScheduledAction: deleteScheduledAction,
  DescribeScheduledActions: describeScheduledActions,
  GetParameter: getParameter,
  PutParameter: putParameter,
  GetProducts: getProducts,
  GetServiceQuota: getServiceQuota,
  GetAWSDefaultServiceQuota: getAwsDefaultServiceQuota,
};

export function isAction(name: string): name is Action {
  return Object.hasOwn(HANDLERS, name);
}

export function checkAction(name: string): asserts name is Action {
  if (!isAction(name)) {
    throw new Ec2Error("InvalidAction", `The action ${name} is not valid for this web service.`);
  }
}

/** A handler checks everything before it changes anything. Its output may share parts with the world. */
export function perform<A extends Action>(world: World, action: A, input: Input<A>): Output<A> {
  checkAction(action);
  if ("DryRun" in input && input.DryRun) {
    throw new Ec2Error("DryRunOperation", "Request would have succeeded, but DryRun flag is set.");
  }
  return HANDLERS[action](world, input);
}
