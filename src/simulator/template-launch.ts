// What a fleet finds in a template when it launches. EC2 accepts a bad template, and only the launch fails.
import type { FleetLaunchTemplateSpecification, RequestLaunchTemplateData } from "@aws-sdk/client-ec2";
import { imageOf } from "./catalogue.ts";
import { bannedTagKey } from "./metadata.ts";
import { tagsFor } from "./tags.ts";
import { numberOf, templatesEverAt, unknownTemplate, unknownVersion, versionEverAt } from "./templates.ts";
import type { World } from "./world.ts";

export const PUBLIC_ADDRESS_FLAW =
  "The associatePublicIPAddress parameter cannot be specified when launching with multiple network interfaces";

interface TemplateLaunch {
  templateId: string;
  number: number;
  data: RequestLaunchTemplateData;
  flaw?: string;
  onDemandFlaw?: string;
}

/** For a reference that a fleet has accepted. What was deleted since is still found, with that as its flaw. */
export function readAtLaunch(world: World, reference: FleetLaunchTemplateSpecification): TemplateLaunch {
  const [template] = templatesEverAt(world, reference);
  if (!template) throw unknownTemplate(reference);
  const number = numberOf(world, template, reference.Version || "$Default", "truth");
  const version = versionEverAt(template, number);
  const found = { templateId: template.id, number, data: version?.data ?? template.versions[0]?.data ?? {} };
  if (!world.templates.get(template.id)) return { ...found, flaw: unknownTemplate(reference).message };
  if (!version || template.deletedVersions?.includes(number)) {
    return { ...found, flaw: unknownVersion(template, String(number)).message };
  }
  const { data } = version;
  return { ...found, flaw: flawIn(world, data), onDemandFlaw: untaggable(data, "spot-instances-request") };
}

/** EC2 API reference, `RequestLaunchTemplateData`; EC2 user guide, "Use a Systems Manager parameter instead of an AMI ID". */
function flawIn(world: World, data: RequestLaunchTemplateData): string | undefined {
  const { ImageId = "", NetworkInterfaces: interfaces = [], BlockDeviceMappings: devices = [] } = data;
  if (ImageId.startsWith("resolve:ssm:")) return "A Spot Fleet needs an image id, and cannot resolve a parameter";
  if (interfaces.length > 0 && (data.SecurityGroupIds || data.SecurityGroups)) {
    return "Network interfaces and an instance-level security groups may not be specified on the same request";
  }
  if (interfaces.length > 1 && interfaces.some((each) => each.AssociatePublicIpAddress)) return PUBLIC_ADDRESS_FLAW;
  const hasVolume = !imageOf(world, ImageId).instanceStore || devices.some(({ Ebs }) => Ebs);
  const banned = bannedTagKey(data.MetadataOptions, tagsFor(data.TagSpecifications, "instance"));
  return banned ?? (hasVolume ? undefined : untaggable(data, "volume"));
}

/** EC2 API reference, `LaunchTemplateTagSpecificationRequest`: tags for something that is not created fail the launch. */
function untaggable({ TagSpecifications = [] }: RequestLaunchTemplateData, type: string): string | undefined {
  const isTagged = TagSpecifications.some(({ ResourceType }) => ResourceType === type);
  return isTagged
    ? `Tags were specified for the resource type '${type}', which this launch does not create`
    : undefined;
}
