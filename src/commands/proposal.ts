// A submitted spec, checked and in canonical form.
import type { Resource } from "../model/resource.ts";
import { type Kind, parseSpec, type Spec, type UserData, userDataHashes } from "../spec/index.ts";
import { pack } from "../store/format.ts";
import type { Ports } from "../store/ports.ts";
import { invalidField, invalidSpec, Refusal } from "./refusal.ts";

// Half a table item: the read-back shares one with the list of instances.
const MAX_PACKED_SPEC_BYTES = 200_000;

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
  const bytes = pack(parsed.spec).length;
  if (bytes > MAX_PACKED_SPEC_BYTES) {
    const size = `${bytes} bytes when compressed, and the limit is ${MAX_PACKED_SPEC_BYTES}`;
    throw new Refusal("too-large", `The spec, without its user data, is ${size}. Split it into two fleets.`);
  }
  return parsed;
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
