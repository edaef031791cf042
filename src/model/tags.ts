import { own } from "../spec/index.ts";

export type Tags = Readonly<Record<string, string>>;
/** Null removes a tag. */
export type TagChanges = Readonly<Record<string, string | null>>;

/** EC2 takes a thousand, and advises fewer. */
export const IDS_PER_TAG_CALL: number = 500;

export const NAME_TAG = "spotkeeper:name";
const UID_TAG = "spotkeeper:uid";
export const TOKEN_TAG = "spotkeeper:token";

export function resourceTags({ name, uid }: { name: string; uid: string }): Tags {
  return { [NAME_TAG]: name, [UID_TAG]: uid };
}

export function ownershipTags(resource: { name: string; uid: string }, token: string): Tags {
  return { ...resourceTags(resource), [TOKEN_TAG]: token };
}

export const WITHOUT_OWNERSHIP: TagChanges = { [NAME_TAG]: null, [UID_TAG]: null, [TOKEN_TAG]: null };

export function ownerNameIn(tags: Tags): string | undefined {
  return tags[NAME_TAG];
}

/** The uid names its stack, which so needs none of a fleet's 50 tags to itself. */
export function newUid(randomId: string, stackName: string): string {
  return `${randomId}@${stackName}`;
}

/** The stack that the tags name, if that is not ours. The uid of an earlier release names none. */
export function otherStackIn(tags: Tags, stackName: string): string | undefined {
  const [, stack] = (tags[UID_TAG] ?? "").split("@");
  return stack && stack !== stackName ? stack : undefined;
}

/** Without AWS's own and our ownership tags. */
export function userTagsIn(tags: Tags): Tags {
  return Object.fromEntries(Object.entries(tags).filter(([key]) => !/^(aws|spotkeeper):/.test(key)));
}

export function tagValue(tags: TagChanges, key: string): string | null {
  return own(tags, key) ?? null;
}

export function missingTags(live: Tags, wanted: Tags): Tags {
  return Object.fromEntries(Object.entries(wanted).filter(([key, value]) => tagValue(live, key) !== value));
}
