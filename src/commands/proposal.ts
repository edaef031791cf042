// A submitted spec, checked and in canonical form.
import type { Resource } from "../model/resource.ts";
import {
  type Images,
  type Kind,
  type ParameterUses,
  parseSpec,
  type Spec,
  type UserData,
  userDataHashes,
} from "../spec/index.ts";
import { whyTooLarge } from "../spec/size.ts";
import type { Ports } from "../store/ports.ts";
import { type ImagePorts, resolveImages } from "./images.ts";
import { invalidField, invalidSpec, Refusal } from "./refusal.ts";

export interface Proposal {
  spec: Spec;
  userData: UserData;
}

/** A request's spec, with an image in place of each SSM parameter. Those in `pinned` are not looked up. */
export async function readProposal(
  ports: ImagePorts,
  kind: Kind,
  body: unknown,
  pinned: Images,
): Promise<Proposal & { images: Images }> {
  const written = parseProposal(kind, body);
  const images = await resolveImages(ports, written.parameters, pinned);
  // The order of the pools, and which of them are the same, depend on their images.
  const { spec, userData } = images.size > 0 ? parseProposal(kind, body, images) : written;
  return { spec, userData, images };
}

function parseProposal(kind: Kind, body: unknown, images?: Images): Proposal & { parameters: ParameterUses } {
  if (typeof body === "object" && body !== null && "spec" in body) {
    throw invalidField(
      "spec",
      "This looks like a whole spec file. Send only what is under `spec`; the name goes in the path.",
    );
  }
  const parsed = parseSpec(kind, body, images);
  if (!parsed.ok) throw invalidSpec(parsed.faults);
  checkSize(parsed.spec);
  return parsed;
}

export function checkSize(spec: Spec): void {
  const why = whyTooLarge(spec);
  if (why) throw new Refusal("too-large", `The spec ${why}.`);
}

export async function checkScriptsExist(
  ports: Ports,
  record: Resource | undefined,
  { spec, userData: sent }: Proposal,
): Promise<void> {
  const referred = userDataHashes(spec).filter((hash) => !Object.hasOwn(sent, hash));
  const unknown = record && referred.length > 0 ? await ports.documents.missingUserData(record, referred) : referred;
  if (unknown.length === 0) return;
  const message = (hash: string): string =>
    `No user data with the hash ${hash} is stored under this name. Send it as user_data or user_data_base64.`;
  throw invalidSpec(unknown.map((hash) => ({ path: "user_data_sha256", message: message(hash) })));
}
