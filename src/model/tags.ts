import { own } from "../spec/index.ts";

export type Tags = Readonly<Record<string, string>>;
/** Null removes a tag. */
export type TagChanges = Readonly<Record<string, string | null>>;

export const TOKEN_TAG = "spotkeeper:token";

export function ownershipTags({ name, uid }: { name: string; uid: string }, token: string): Tags {
  return { "spotkeeper:name": name, "spotkeeper:uid": uid, [TOKEN_TAG]: token };
}

export function ownerNameIn(tags: Tags): string | undefined {
  return tags["spotkeeper:name"];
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
