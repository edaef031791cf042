// The little that EC2 checks of a template's data before a launch: EC2 API reference, `RequestLaunchTemplateData`.
import type { RequestLaunchTemplateData } from "@aws-sdk/client-ec2";
import { Ec2Error, invalidValue } from "../errors.ts";
import { checkMetadataOptions } from "../metadata.ts";
import { checkTags, tagsFor } from "../tags.ts";
import { userDataProblem } from "./fleet-rules.ts";

const TAGGABLE = ["instance", "volume", "network-interface", "spot-instances-request"];

export function checkTemplateVersion(data: RequestLaunchTemplateData, description = ""): void {
  if (description.length > 255) throw invalidValue("A version description has at most 255 characters.");
  const problem = userDataProblem(data.UserData);
  if (problem) throw new Ec2Error("InvalidUserData.Malformed", problem);
  for (const { ResourceType = "" } of data.TagSpecifications ?? []) {
    if (!TAGGABLE.includes(ResourceType)) throw invalidValue(`A launch template cannot tag '${ResourceType}'.`);
    checkTags(tagsFor(data.TagSpecifications, ResourceType));
  }
  checkMetadataOptions(data.MetadataOptions);
}
