import { createHash } from "node:crypto";
import type { Problem } from "../api/model.ts";
import { USER_DATA_HASH } from "./protocol.ts";
import { Refusal } from "./reply.ts";

type Entry = [key: string, value: unknown];

/** About 40 MB at EC2's limit of 16 KiB a script. */
const MAX_SCRIPTS = 2000;
/** Their keys are the user's own, so `user_data` there is only a tag's name. */
const TAG_MAPS = new Set(["tags", "tags_all", "volume_tags"]);

const NO_FILES = "the dashboard reads no files; paste the script as user_data, or use `spotkeeper apply`";
const DOUBLED = "remove this line to use the new user data, or remove the new user data to keep the current script";
const UNKNOWN_HASH = "no script with this hash is known; reload the page, or write user_data in its place";

/** Launch scripts hold secrets. The page gets their hashes, and a spec that it sends back gets its scripts again. */
export class UserDataVault {
  readonly #scripts = new Map<string, Entry>();

  conceal(answer: unknown): unknown {
    return mapFields(answer, ([key, value]) => {
      if ((key !== "user_data" && key !== "user_data_base64") || typeof value !== "string") return [key, value];
      const hash = createHash("sha256")
        .update(value, key === "user_data" ? "utf8" : "base64")
        .digest("hex");
      this.#remember(hash, [key, value]);
      return [USER_DATA_HASH, hash];
    });
  }

  restore(spec: unknown): unknown {
    const faults: Problem["errors"] = [];
    const restored = mapFields(spec, ([key, value], owner, path) => {
      if (key === "user_data_file") faults.push({ path, message: NO_FILES });
      if (key !== USER_DATA_HASH) return [key, value];
      const script = this.#scripts.get(String(value));
      if ("user_data" in owner || "user_data_base64" in owner) faults.push({ path, message: DOUBLED });
      else if (!script) faults.push({ path, message: UNKNOWN_HASH });
      return script ?? [key, value];
    });
    if (faults.length > 0) throw new Refusal(422, "The spec is not valid.", faults);
    return restored;
  }

  #remember(hash: string, script: Entry): void {
    this.#scripts.delete(hash);
    this.#scripts.set(hash, script);
    const [oldest] = this.#scripts.keys();
    if (this.#scripts.size > MAX_SCRIPTS && oldest !== undefined) this.#scripts.delete(oldest);
  }
}

function mapFields(value: unknown, map: (field: Entry, owner: object, path: string) => Entry, path = ""): unknown {
  if (Array.isArray(value)) return value.map((item, index) => mapFields(item, map, `${path}[${index}]`));
  if (typeof value !== "object" || value === null) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, child]) => {
      const below = path ? `${path}.${key}` : key;
      return TAG_MAPS.has(key) ? [key, child] : map([key, mapFields(child, map, below)], value, below);
    }),
  );
}
