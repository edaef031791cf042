import type { Identity } from "../store/record.ts";
import type { Tags } from "./world.ts";

export const OWNERSHIP_PREFIX = "spotkeeper:";
export const TOKEN_TAG = "spotkeeper:token";

export function ownershipTags({ name, uid }: Identity, token: string): Tags {
  return { "spotkeeper:name": name, "spotkeeper:uid": uid, [TOKEN_TAG]: token };
}

export function ownerNameIn(tags: Tags): string | undefined {
  return tags["spotkeeper:name"];
}
