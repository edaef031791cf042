import { DescribeImagesCommand, DescribeSubnetsCommand } from "@aws-sdk/client-ec2";
import type { Ec2 } from "./ec2.ts";
import { isMalformedId, meaningOf } from "./errors.ts";

export interface Image {
  instanceStore: boolean;
  rootDevice?: string;
}

/** Undefined when the AMI does not exist, is deregistered or is not shared with this account. */
export async function describeImage(ec2: Ec2, ami: string): Promise<Image | undefined> {
  try {
    const answer = await ec2.send(new DescribeImagesCommand({ ImageIds: [ami] }));
    const image = answer.Images?.[0];
    return (
      image && {
        instanceStore: image.RootDeviceType === "instance-store",
        rootDevice: image.RootDeviceName || undefined,
      }
    );
  } catch (error) {
    if (meaningOf(error) === "not-found" || isMalformedId(error)) return undefined;
    throw error;
  }
}

export async function describeSubnetZones(ec2: Ec2, subnetIds: readonly string[]): Promise<Map<string, string>> {
  if (subnetIds.length === 0) return new Map();
  const answer = await ec2.send(new DescribeSubnetsCommand({ SubnetIds: [...subnetIds] }));
  return new Map((answer.Subnets ?? []).map((subnet) => [subnet.SubnetId ?? "", subnet.AvailabilityZone ?? ""]));
}
