// The metadata service's rules, which hold for a launch template and for a running instance alike.
import type { InstanceMetadataOptionsRequest, Tag } from "@aws-sdk/client-ec2";
import { invalidValue } from "./errors.ts";

type Options = InstanceMetadataOptionsRequest | undefined;

const SWITCH = ["enabled", "disabled"];
const CHOICES = {
  HttpTokens: ["optional", "required"],
  HttpEndpoint: SWITCH,
  HttpProtocolIpv6: SWITCH,
  InstanceMetadataTags: SWITCH,
};

export function checkMetadataOptions(options: Options = {}): void {
  for (const field of Object.keys(CHOICES) as (keyof typeof CHOICES)[]) {
    const value = options[field];
    if (value && !CHOICES[field].includes(value)) throw invalidValue(`Invalid value '${value}' for ${field}.`);
  }
  const { HttpPutResponseHopLimit: hops = 1 } = options;
  if (hops < 1 || hops > 64) throw invalidValue("HttpPutResponseHopLimit must be between 1 and 64.");
}

/** EC2 user guide, "View tags for your EC2 instances using instance metadata": a key becomes part of a path. */
export function bannedTagKey(options: Options, tags: readonly Tag[]): string | undefined {
  if (options?.InstanceMetadataTags !== "enabled") return undefined;
  const banned = tags.find(({ Key = "" }) => !/^[\w+=,.:@-]+$/.test(Key) || [".", "..", "_index"].includes(Key));
  return banned && `'${banned.Key}' is not a valid tag key while tags are in the instance metadata`;
}

/** The code is that of aws/aws-cli#8825. */
export function checkMetadataTagKeys(options: Options, tags: readonly Tag[]): void {
  const problem = bannedTagKey(options, tags);
  if (problem) throw invalidValue(`${problem}.`);
}
