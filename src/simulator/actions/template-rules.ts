// The little that EC2 checks of a template's data before a launch: EC2 API reference, `RequestLaunchTemplateData`.
import type { RequestLaunchTemplateData } from "@aws-sdk/client-ec2";
import { Ec2Error, invalidValue } from "../errors.ts";
import { checkTags, tagsFor } from "../tags.ts";
import { userDataProblem } from "./fleet-rules.ts";

const TAGGABLE = ["instance", "volume", "network-interface", "spot-instances-request"];
const SWITCH = ["enabled", "disabled"];
const METADATA_CHOICES = {
  HttpTokens: ["optional", "required"],
  HttpEndpoint: SWITCH,
  HttpProtocolIpv6: SWITCH,
  InstanceMetadataTags: SWITCH,
};

export function checkTemplateVersion(data: RequestLaunchTemplateData, description = ""): void {
  if (description.length > 255) throw invalidValue("A version description has at most 255 characters.");
  const problem = userDataProblem(data.UserData);
  if (problem) throw new Ec2Error("InvalidUserData.Malformed", problem);
  for (const { ResourceType = "" } of data.TagSpecifications ?? []) {
    if (!TAGGABLE.includes(ResourceType)) throw invalidValue(`A launch template cannot tag '${ResourceType}'.`);
    checkTags(tagsFor(data.TagSpecifications, ResourceType));
  }
  const { MetadataOptions: options = {} } = data;
  for (const field of Object.keys(METADATA_CHOICES) as (keyof typeof METADATA_CHOICES)[]) {
    const value = options[field];
    if (value && !METADATA_CHOICES[field].includes(value)) throw invalidValue(`Invalid value '${value}' for ${field}.`);
  }
  const { HttpPutResponseHopLimit: hops = 1 } = options;
  if (hops < 1 || hops > 64) throw invalidValue("HttpPutResponseHopLimit must be between 1 and 64.");
}
