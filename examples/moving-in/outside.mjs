// Stands in for Terraform, and for a careless colleague, with the plain AWS SDK against the local simulator.
//   node outside.mjs start        requests the fleet of main.tf and prints its id
//   node outside.mjs cancel ID    cancels a fleet
import { CancelSpotFleetRequestsCommand, EC2Client, RequestSpotFleetCommand } from "@aws-sdk/client-ec2";

process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = "true";
const ec2 = new EC2Client({
  endpoint: `http://127.0.0.1:${Number(process.env.EC2_PORT ?? 4591)}`,
  region: "us-east-1",
  credentials: { accessKeyId: "local", secretAccessKey: "local" },
});
const [action, id] = process.argv.slice(2);

if (action === "start") {
  const SpotFleetRequestConfig = {
    IamFleetRole: "arn:aws:iam::111122223333:role/spot-fleet",
    TargetCapacity: 3,
    AllocationStrategy: "diversified",
    TerminateInstancesWithExpiration: false,
    TagSpecifications: [{ ResourceType: "spot-fleet-request", Tags: [{ Key: "Name", Value: "workers" }] }],
    LaunchSpecifications: [
      {
        ImageId: "ami-0a1b2c3d4e5f60718",
        InstanceType: "m5.large",
        SubnetId: "subnet-0123456789abcde0a",
        UserData: btoa("#!/bin/sh\nsystemctl start worker\n"),
        BlockDeviceMappings: [{ DeviceName: "/dev/xvda", Ebs: { VolumeSize: 30, DeleteOnTermination: true } }],
      },
    ],
  };
  console.log((await ec2.send(new RequestSpotFleetCommand({ SpotFleetRequestConfig }))).SpotFleetRequestId);
} else if (action === "cancel" && id) {
  await ec2.send(new CancelSpotFleetRequestsCommand({ SpotFleetRequestIds: [id], TerminateInstances: true }));
} else {
  console.error("Usage: node outside.mjs start | cancel ID");
  process.exitCode = 1;
}
