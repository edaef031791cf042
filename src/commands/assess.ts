// Checks a submitted spec against what is stored. A plan and a submission both begin here, so they cannot disagree.
import { isAtRest } from "../api/settled.ts";
import { type Applied, type Decision, decide, launchOf } from "../reconcile/decide.ts";
import { isTainted } from "../reconcile/goal.ts";
import type { Detail } from "../reconcile/inventory.ts";
import { appliedOf, hasExpired, isAlive, liveSettings, observedOf } from "../reconcile/slot.ts";
import { type Kind, parseSpec, type Spec, type UserData, userDataHashes } from "../spec/index.ts";
import { digest, pack } from "../store/format.ts";
import type { ResourceRecord } from "../store/record.ts";
import type { Ports } from "../workflow/ports.ts";
import { dropsTaint } from "./command.ts";
import { invalidField, invalidSpec, Refusal } from "./refusal.ts";

// Half a table item: the read-back shares one with the list of instances.
const MAX_PACKED_SPEC_BYTES = 200_000;

export interface Proposal {
  spec: Spec;
  userData: UserData;
}

export interface Assessment {
  decision: Decision;
  applied?: Applied;
  /** What runs now, if anything does. */
  running?: Spec;
  tainted?: boolean;
  /** It is the spec that was last submitted. */
  isDesired: boolean;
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

export function readDetail({ documents }: Ports, record: ResourceRecord): Promise<Detail | undefined> {
  return record.detail ? documents.get<Detail>(record, "observed", record.detail.key) : Promise.resolve(undefined);
}

/** Asks EC2 nothing: the observed state is the one that the last event or scan stored. */
export async function assess(
  ports: Ports,
  record: ResourceRecord | undefined,
  { spec, userData }: Proposal,
): Promise<Assessment> {
  await checkScriptsExist(ports, record, spec, userData);
  const assessment = record
    ? await assessAgainst(ports, record, spec)
    : { decision: createDecision(spec), isDesired: false };
  const { action } = assessment.decision;
  if ((action === "create" || action === "replace") && hasExpired(spec, ports.now())) {
    throw invalidField(
      "valid_until",
      `${spec.valid_until} has passed, so a new request could launch nothing. Move it, or remove it.`,
    );
  }
  return assessment;
}

function createDecision(spec: Spec): Decision {
  return decide({ spec, fallback: 0, tainted: false }, undefined, { life: "gone", steady: false });
}

async function assessAgainst(ports: Ports, record: ResourceRecord, spec: Spec): Promise<Assessment> {
  const [lookup, detail] = await Promise.all([ports.documents.specsOf(record), readDetail(ports, record)]);
  const isDesired = !record.deleting && digest(lookup(record.desired.spec)) === digest(spec);
  const slot = record.serving;
  if (!slot) return { decision: createDecision(spec), isDesired };

  const applied = appliedOf(record, slot, lookup);
  // While work is under way the stored read-back is older than the applied spec, and would look like drift.
  const current = isAtRest(record.phase) && detail?.id === slot.id && detail?.spec;
  const live = current ? liveSettings({ spec: current, tags: detail.tags }) : undefined;
  const tainted = isTainted(record, slot) && !dropsTaint(record, isDesired);
  const observed = observedOf(slot, applied.spec, live, ports.now());
  const running = isAlive(slot.seen) ? launchOf(applied.spec, applied, observed.settings) : undefined;
  const decision = decide({ spec, fallback: slot.fallback, tainted }, applied, observed);
  return { decision, applied, running, tainted, isDesired };
}

async function checkScriptsExist(
  ports: Ports,
  record: ResourceRecord | undefined,
  spec: Spec,
  sent: UserData,
): Promise<void> {
  const referred = userDataHashes(spec).filter((hash) => !Object.hasOwn(sent, hash));
  const stored = record && referred.length > 0 ? await ports.documents.userData(record, referred) : {};
  const unknown = referred.filter((hash) => !Object.hasOwn(stored, hash));
  if (unknown.length === 0) return;
  const message = (hash: string): string =>
    `No user data with the hash ${hash} is stored under this name. Send it as user_data or user_data_base64.`;
  throw invalidSpec(unknown.map((hash) => ({ path: "user_data_sha256", message: message(hash) })));
}

/** Submitting the desired spec again is a retry only when that spec has failed to apply. */
export function isRetry(record: ResourceRecord): boolean {
  return record.failure?.generation === record.desired.generation && record.phase === "failed";
}
