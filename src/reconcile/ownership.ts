import type { Identity } from "../store/record.ts";
import type { Tags } from "./world.ts";

export const OWNERSHIP_PREFIX = "spotkeeper:";

export function ownershipTags({ name, uid }: Identity, token: string): Tags {
  return { "spotkeeper:name": name, "spotkeeper:uid": uid, "spotkeeper:token": token };
}

export function ownerNameIn(tags: Tags): string | undefined {
  return tags["spotkeeper:name"];
}
