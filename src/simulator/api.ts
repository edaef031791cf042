import type * as Scaling from "@aws-sdk/client-application-auto-scaling";
import type * as CloudWatch from "@aws-sdk/client-cloudwatch";
import type * as Ec2 from "@aws-sdk/client-ec2";
import type * as Ecs from "@aws-sdk/client-ecs";
import type * as Classic from "@aws-sdk/client-elastic-load-balancing";
import type * as Elb from "@aws-sdk/client-elastic-load-balancing-v2";
import type * as Pricing from "@aws-sdk/client-pricing";
import type * as Quotas from "@aws-sdk/client-service-quotas";
import type * as Ssm from "@aws-sdk/client-ssm";

/** Each action's input and output, as the AWS SDK shapes them. */
interface Shapes {
  RequestSpotFleet: [Ec2.RequestSpotFleetCommandInput, Ec2.RequestSpotFleetCommandOutput];
  ModifySpotFleetRequest: [Ec2.ModifySpotFleetRequestCommandInput, Ec2.ModifySpotFleetRequestCommandOutput];
  CancelSpotFleetRequests: [Ec2.CancelSpotFleetRequestsCommandInput, Ec2.CancelSpotFleetRequestsCommandOutput];
  DescribeSpotFleetRequests: [Ec2.DescribeSpotFleetRequestsCommandInput, Ec2.DescribeSpotFleetRequestsCommandOutput];
  DescribeSpotFleetInstances: [Ec2.DescribeSpotFleetInstancesCommandInput, Ec2.DescribeSpotFleetInstancesCommandOutput];
  DescribeSpotFleetRequestHistory: [
    Ec2.DescribeSpotFleetRequestHistoryCommandInput,
    Ec2.DescribeSpotFleetRequestHistoryCommandOutput,
  ];
  DescribeImages: [Ec2.DescribeImagesCommandInput, Ec2.DescribeImagesCommandOutput];
  DescribeSubnets: [Ec2.DescribeSubnetsCommandInput, Ec2.DescribeSubnetsCommandOutput];
  DescribeInstances: [Ec2.DescribeInstancesCommandInput, Ec2.DescribeInstancesCommandOutput];
  DescribeVolumes: [Ec2.DescribeVolumesCommandInput, Ec2.DescribeVolumesCommandOutput];
  DescribeInstanceAttribute: [Ec2.DescribeInstanceAttributeCommandInput, Ec2.DescribeInstanceAttributeCommandOutput];
  ModifyInstanceAttribute: [Ec2.ModifyInstanceAttributeCommandInput, Ec2.ModifyInstanceAttributeCommandOutput];
  ModifyInstanceMetadataOptions: [
    Ec2.ModifyInstanceMetadataOptionsCommandInput,
    Ec2.ModifyInstanceMetadataOptionsCommandOutput,
  ];
  CreateTags: [Ec2.CreateTagsCommandInput, Ec2.CreateTagsCommandOutput];
  DeleteTags: [Ec2.DeleteTagsCommandInput, Ec2.DeleteTagsCommandOutput];
  DescribeTags: [Ec2.DescribeTagsCommandInput, Ec2.DescribeTagsCommandOutput];
  TerminateInstances: [Ec2.TerminateInstancesCommandInput, Ec2.TerminateInstancesCommandOutput];
  RequestSpotInstances: [Ec2.RequestSpotInstancesCommandInput, Ec2.RequestSpotInstancesCommandOutput];
  DescribeSpotInstanceRequests: [
    Ec2.DescribeSpotInstanceRequestsCommandInput,
    Ec2.DescribeSpotInstanceRequestsCommandOutput,
  ];
  CancelSpotInstanceRequests: [Ec2.CancelSpotInstanceRequestsCommandInput, Ec2.CancelSpotInstanceRequestsCommandOutput];
  DescribeSpotPriceHistory: [Ec2.DescribeSpotPriceHistoryCommandInput, Ec2.DescribeSpotPriceHistoryCommandOutput];
  CreateLaunchTemplate: [Ec2.CreateLaunchTemplateCommandInput, Ec2.CreateLaunchTemplateCommandOutput];
  CreateLaunchTemplateVersion: [
    Ec2.CreateLaunchTemplateVersionCommandInput,
    Ec2.CreateLaunchTemplateVersionCommandOutput,
  ];
  ModifyLaunchTemplate: [Ec2.ModifyLaunchTemplateCommandInput, Ec2.ModifyLaunchTemplateCommandOutput];
  DeleteLaunchTemplateVersions: [
    Ec2.DeleteLaunchTemplateVersionsCommandInput,
    Ec2.DeleteLaunchTemplateVersionsCommandOutput,
  ];
  DeleteLaunchTemplate: [Ec2.DeleteLaunchTemplateCommandInput, Ec2.DeleteLaunchTemplateCommandOutput];
  DescribeLaunchTemplates: [Ec2.DescribeLaunchTemplatesCommandInput, Ec2.DescribeLaunchTemplatesCommandOutput];
  DescribeLaunchTemplateVersions: [
    Ec2.DescribeLaunchTemplateVersionsCommandInput,
    Ec2.DescribeLaunchTemplateVersionsCommandOutput,
  ];
  DescribeTargetHealth: [Elb.DescribeTargetHealthCommandInput, Elb.DescribeTargetHealthCommandOutput];
  DeregisterTargets: [Elb.DeregisterTargetsCommandInput, Elb.DeregisterTargetsCommandOutput];
  DescribeInstanceStatus: [Ec2.DescribeInstanceStatusCommandInput, Ec2.DescribeInstanceStatusCommandOutput];
  DescribeInstanceTypes: [Ec2.DescribeInstanceTypesCommandInput, Ec2.DescribeInstanceTypesCommandOutput];
  GetInstanceTypesFromInstanceRequirements: [
    Ec2.GetInstanceTypesFromInstanceRequirementsCommandInput,
    Ec2.GetInstanceTypesFromInstanceRequirementsCommandOutput,
  ];
  DescribeKeyPairs: [Ec2.DescribeKeyPairsCommandInput, Ec2.DescribeKeyPairsCommandOutput];
  DescribeSecurityGroups: [Ec2.DescribeSecurityGroupsCommandInput, Ec2.DescribeSecurityGroupsCommandOutput];
  RegisterTargets: [Elb.RegisterTargetsCommandInput, Elb.RegisterTargetsCommandOutput];
  DescribeTargetGroupAttributes: [
    Elb.DescribeTargetGroupAttributesCommandInput,
    Elb.DescribeTargetGroupAttributesCommandOutput,
  ];
  DescribeInstanceHealth: [Classic.DescribeInstanceHealthCommandInput, Classic.DescribeInstanceHealthCommandOutput];
  RegisterInstancesWithLoadBalancer: [
    Classic.RegisterInstancesWithLoadBalancerCommandInput,
    Classic.RegisterInstancesWithLoadBalancerCommandOutput,
  ];
  DeregisterInstancesFromLoadBalancer: [
    Classic.DeregisterInstancesFromLoadBalancerCommandInput,
    Classic.DeregisterInstancesFromLoadBalancerCommandOutput,
  ];
  DescribeLoadBalancerAttributes: [
    Classic.DescribeLoadBalancerAttributesCommandInput,
    Classic.DescribeLoadBalancerAttributesCommandOutput,
  ];
  ListContainerInstances: [Ecs.ListContainerInstancesCommandInput, Ecs.ListContainerInstancesCommandOutput];
  DescribeContainerInstances: [Ecs.DescribeContainerInstancesCommandInput, Ecs.DescribeContainerInstancesCommandOutput];
  UpdateContainerInstancesState: [
    Ecs.UpdateContainerInstancesStateCommandInput,
    Ecs.UpdateContainerInstancesStateCommandOutput,
  ];
  DescribeAlarms: [CloudWatch.DescribeAlarmsCommandInput, CloudWatch.DescribeAlarmsCommandOutput];
  PutMetricAlarm: [CloudWatch.PutMetricAlarmCommandInput, CloudWatch.PutMetricAlarmCommandOutput];
  DeleteAlarms: [CloudWatch.DeleteAlarmsCommandInput, CloudWatch.DeleteAlarmsCommandOutput];
  RegisterScalableTarget: [Scaling.RegisterScalableTargetCommandInput, Scaling.RegisterScalableTargetCommandOutput];
  DeregisterScalableTarget: [
    Scaling.DeregisterScalableTargetCommandInput,
    Scaling.DeregisterScalableTargetCommandOutput,
  ];
  DescribeScalableTargets: [Scaling.DescribeScalableTargetsCommandInput, Scaling.DescribeScalableTargetsCommandOutput];
  DescribeScalingActivities: [
    Scaling.DescribeScalingActivitiesCommandInput,
    Scaling.DescribeScalingActivitiesCommandOutput,
  ];
  ListTagsForResource: [Scaling.ListTagsForResourceCommandInput, Scaling.ListTagsForResourceCommandOutput];
  TagResource: [Scaling.TagResourceCommandInput, Scaling.TagResourceCommandOutput];
  UntagResource: [Scaling.UntagResourceCommandInput, Scaling.UntagResourceCommandOutput];
  PutScalingPolicy: [Scaling.PutScalingPolicyCommandInput, Scaling.PutScalingPolicyCommandOutput];
  DeleteScalingPolicy: [Scaling.DeleteScalingPolicyCommandInput, Scaling.DeleteScalingPolicyCommandOutput];
  DescribeScalingPolicies: [Scaling.DescribeScalingPoliciesCommandInput, Scaling.DescribeScalingPoliciesCommandOutput];
  PutScheduledAction: [Scaling.PutScheduledActionCommandInput, Scaling.PutScheduledActionCommandOutput];
  DeleteScheduledAction: [Scaling.DeleteScheduledActionCommandInput, Scaling.DeleteScheduledActionCommandOutput];
  DescribeScheduledActions: [
    Scaling.DescribeScheduledActionsCommandInput,
    Scaling.DescribeScheduledActionsCommandOutput,
  ];
  GetParameter: [Ssm.GetParameterCommandInput, Ssm.GetParameterCommandOutput];
  PutParameter: [Ssm.PutParameterCommandInput, Ssm.PutParameterCommandOutput];
  GetProducts: [Pricing.GetProductsCommandInput, Pricing.GetProductsCommandOutput];
  GetServiceQuota: [Quotas.GetServiceQuotaCommandInput, Quotas.GetServiceQuotaCommandOutput];
  GetAWSDefaultServiceQuota: [
    Quotas.GetAWSDefaultServiceQuotaCommandInput,
    Quotas.GetAWSDefaultServiceQuotaCommandOutput,
  ];
}

export type Action = keyof Shapes;
export type Input<A extends Action> = Shapes[A][0];
export type Output<A extends Action> = Omit<Shapes[A][1], "$metadata">;
