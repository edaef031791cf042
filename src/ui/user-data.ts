import { createHash } from "node:crypto";
import { isFields } from "../spec/values.ts";
import { USER_DATA_HASH } from "./protocol.ts";

/** Their keys are the user's own, so `user_data` there is only a tag's name. */
const TAG_MAPS = new Set(["tags", "tags_all", "volume_tags"]);

/** Launch scripts hold secrets, so the page gets their hashes. The API takes a hash back in place of its script. */
export function concealUserData(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(concealUserData);
  if (!isFields(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, child]) => {
      if (typeof child === "string" && (key === "user_data" || key === "user_data_base64")) {
        const bytes = Buffer.from(child, key === "user_data" ? "utf8" : "base64");
        return [USER_DATA_HASH, createHash("sha256").update(bytes).digest("hex")];
      }
      return [key, TAG_MAPS.has(key) ? child : concealUserData(child)];
    }),
  );
}
