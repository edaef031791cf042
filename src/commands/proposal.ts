// A submitted spec, checked and in canonical form.
import { bytesInAnswer } from "../lib/answer-size.ts";
import type { Resource } from "../model/resource.ts";
import { type Kind, parseSpec, type Spec, type UserData, userDataHashes } from "../spec/index.ts";
import { pack } from "../store/format.ts";
import type { Ports } from "../store/ports.ts";
import { invalidField, invalidSpec, Refusal } from "./refusal.ts";

// Half a table item: the read-back shares one with the list of instances.
const MAX_PACKED_SPEC_BYTES = 200_000;
// Leaves room for the status in a Lambda's answer.
const MAX_SPEC_BYTES = 4_800_000;

export interface Proposal {
  spec: Spec;
  userData: UserData;
}

export function parseProposal(kind: Kind, body: unknown): Proposal {
  if (typeof body === "object" && body !== null && "spec" in body) {
    throw invalidField(
      "spec",
      "This looks like a whole spec file. Send only what is under `spec`; the name goes in the path.",
    );
  }
  const parsed = parseSpec(kind, body);
  if (!parsed.ok) throw invalidSpec(parsed.faults);
  checkSize(parsed.spec);
  return parsed;
}

/** What is accepted must fit in the table, and be readable again. */
export function checkSize(spec: Spec): void {
  const limits = [
    ["when compressed", pack(spec).length, MAX_PACKED_SPEC_BYTES],
    ["with every pool written out", bytesInAnswer(spec), MAX_SPEC_BYTES],
  ] as const;
  for (const [how, bytes, limit] of limits) {
    const size = `${bytes} bytes ${how}, and the limit is ${limit}`;
    if (bytes > limit)
      throw new Refusal("too-large", `The spec, without its user data, is ${size}. Split it into two fleets.`);
  }
}

export async function checkScriptsExist(
  ports: Ports,
  record: Resource | undefined,
  { spec, userData: sent }: Proposal,
): Promise<void> {
  const referred = userDataHashes(spec).filter((hash) => !Object.hasOwn(sent, hash));
  const stored = record && referred.length > 0 ? await ports.documents.userData(record, referred) : {};
  const unknown = referred.filter((hash) => !Object.hasOwn(stored, hash));
  if (unknown.length === 0) return;
  const message = (hash: string): string =>
    `No user data with the hash ${hash} is stored under this name. Send it as user_data or user_data_base64.`;
  throw invalidSpec(unknown.map((hash) => ({ path: "user_data_sha256", message: message(hash) })));
}
