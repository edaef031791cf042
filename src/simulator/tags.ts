import type { Tag as SentTag } from "@aws-sdk/client-ec2";
import { Ec2Error, invalidValue } from "./errors.ts";
import type { Tag } from "./rows.ts";

export const FLEET_TAG = "aws:ec2spot:fleet-request-id";

interface TagSpecification {
  ResourceType?: string;
  Tags?: SentTag[];
}

export function isReserved(tag: SentTag): boolean {
  return tag.Key?.toLowerCase().startsWith("aws:") ?? false;
}

export function mergeTags(current: readonly Tag[], added: readonly SentTag[]): Tag[] {
  const byKey = new Map([...current, ...added].map(({ Key = "", Value = "" }) => [Key, { Key, Value }]));
  return [...byKey.values()];
}

/** EC2 user guide, "Tag restrictions". */
export function checkTags(added: readonly SentTag[], current: readonly Tag[] = []): void {
  for (const { Key = "", Value = "" } of added) {
    if (Key === "" || [...Key].length > 128) throw invalidValue("Tag keys must have 1 to 128 characters.");
    if ([...Value].length > 256) throw invalidValue("Tag value exceeds the maximum length of 256 characters.");
    if (isReserved({ Key })) throw invalidValue("Tag keys starting with 'aws:' are reserved for internal use");
  }
  if (mergeTags(current, added).filter((tag) => !isReserved(tag)).length > 50) {
    throw new Ec2Error("TagLimitExceeded", "The maximum number of tags for a resource has been reached.");
  }
}

/** The refusal is in the EC2 API reference; its code is moto's guess. */
export function checkTagSpecifications(specifications: readonly TagSpecification[] | undefined, type: string): void {
  for (const { ResourceType } of specifications ?? []) {
    if (ResourceType !== type) {
      throw invalidValue(`The value for ResourceType must be '${type}', but got '${ResourceType}' instead.`);
    }
  }
  checkTags(tagsFor(specifications, type));
}

export function tagsFor(specifications: readonly TagSpecification[] | undefined, type: string): Tag[] {
  const sent = specifications?.flatMap(({ ResourceType, Tags = [] }) => (ResourceType === type ? Tags : []));
  return mergeTags([], sent ?? []);
}

/** Recorded answers leave `Tags` out when there are none. */
export function describeTagList(tags: readonly Tag[]): Tag[] | undefined {
  return tags.length > 0 ? [...tags] : undefined;
}
