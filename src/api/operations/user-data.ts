import { invalidField, Refusal } from "../../commands/refusal.ts";
import { MAX_ANSWER_BYTES } from "../../lib/answer-size.ts";
import { distinct } from "../../lib/collections.ts";
import { userDataHashes } from "../../spec/index.ts";
import type { Ports } from "../../store/ports.ts";
import { firstInBytes, omission } from "../fit.ts";
import type { Answer } from "../http.ts";
import type { List, Script } from "../model.ts";
import { type ApiRequest, fieldsOf } from "../request.ts";
import { MAX_SCRIPTS_ASKED } from "../routes.ts";
import { existing, ok } from "./common.ts";

function hashesAsked(request: ApiRequest): string[] | undefined {
  const { sha256 } = fieldsOf(request.body(), ["sha256"]);
  if (sha256 === undefined) return undefined;
  const hashes = [sha256].flat();
  const isHash = (each: unknown): each is string => typeof each === "string" && /^[0-9a-f]{64}$/i.test(each);
  if (hashes.length <= MAX_SCRIPTS_ASKED && hashes.every(isHash))
    return distinct(hashes.map((each) => each.toLowerCase()));
  throw invalidField(
    "sha256",
    `Give a list of at most ${MAX_SCRIPTS_ASKED} hashes, as \`user_data_sha256\` shows them.`,
  );
}

/** Any revision's script can be asked for, and a hash gives the same bytes whatever has been submitted since. */
export async function userData(ports: Ports, request: ApiRequest): Promise<Answer> {
  const asked = hashesAsked(request);
  const record = await existing(ports, request);
  const hashes = asked ?? userDataHashes((await ports.documents.specsOf(record))(record.desired.spec));
  const stored = await ports.documents.userData(record, hashes);
  const all = hashes.map((sha256): Script => {
    const user_data_base64 = stored[sha256];
    if (user_data_base64 !== undefined) return { sha256, user_data_base64 };
    throw new Refusal("not-found", `No user data with the hash ${sha256} is stored under this name.`);
  });
  const items = firstInBytes(all, MAX_ANSWER_BYTES);
  const body: List<Script> = { items, next: null, omitted: omission("items", all.length - items.length) };
  return ok(body);
}
