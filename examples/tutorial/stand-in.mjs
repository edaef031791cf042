// Stands in for `terraform apply`: makes what main.tf declares in the local simulator, and prints the fleet's id.
import { ApplicationAutoScaling } from "@aws-sdk/client-application-auto-scaling";
import { EC2 } from "@aws-sdk/client-ec2";

process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = "true";
const local = {
  endpoint: `http://127.0.0.1:${Number(process.env.EC2_PORT ?? 4591)}`,
  region: "us-east-1",
  credentials: { accessKeyId: "local", secretAccessKey: "local" },
};
const [ec2, scaling] = [new EC2(local), new ApplicationAutoScaling(local)];

const Arn = "arn:aws:elasticloadbalancing:us-east-1:111122223333:targetgroup/web/0123456789abcdef";
const { SpotFleetRequestId: id } = await ec2.requestSpotFleet({
  SpotFleetRequestConfig: {
    IamFleetRole: "arn:aws:iam::111122223333:role/spot-fleet",
    TargetCapacity: 4,
    AllocationStrategy: "diversified",
    LoadBalancersConfig: { TargetGroupsConfig: { TargetGroups: [{ Arn }] } },
    LaunchSpecifications: ["m5.large", "m6i.large"].map((InstanceType) => ({
      ImageId: "ami-0a1b2c3d4e5f60718",
      InstanceType,
      SubnetId: "subnet-0123456789abcde0a",
    })),
  },
});

const target = {
  ServiceNamespace: "ec2",
  ScalableDimension: "ec2:spot-fleet-request:TargetCapacity",
  ResourceId: `spot-fleet-request/${id}`,
};
await scaling.registerScalableTarget({ ...target, MinCapacity: 4, MaxCapacity: 12 });
await scaling.putScalingPolicy({
  ...target,
  PolicyName: "cpu",
  PolicyType: "TargetTrackingScaling",
  TargetTrackingScalingPolicyConfiguration: {
    TargetValue: 50,
    ScaleInCooldown: 300,
    ScaleOutCooldown: 60,
    PredefinedMetricSpecification: { PredefinedMetricType: "EC2SpotFleetRequestAverageCPUUtilization" },
  },
});
console.log(id);
