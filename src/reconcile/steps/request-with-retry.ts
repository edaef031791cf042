import type { Ec2 } from "../../aws/ec2.ts";
import { meaningOf, wordsOf } from "../../aws/errors.ts";
import { type StoredRequest, sendRequest, userDataHashesIn } from "../../aws/request.ts";
import type { UserData } from "../../spec/index.ts";
import { MissingDocument } from "../../store/documents.ts";
import { note, warn } from "../../store/draft.ts";
import type { ResourceRecord, Slot } from "../../store/record.ts";
import type { Ports } from "../../workflow/ports.ts";
import { goTo, isStillWanted, StepFailed, type StepResult, type Work } from "../step.ts";
import { TIMING } from "../timing.ts";

/** The state machine retries this by name. */
class RoleNotReady extends Error {
  override readonly name = "RoleNotReady";
}

export async function requestWithRetry(ports: Ports & { ec2: Ec2 }, work: Work): Promise<StepResult> {
  const slot = work.record.candidate;
  if (!slot?.built || slot.id) return { next: "Decide" };
  const { request, userData } = await loadRequest(ports, work.record, slot);

  // The call is on record before it is made: from here on, a fleet may exist that only the token leads to.
  const call = ports.randomId().slice(0, 8);
  const marked = await work.edit((draft) => {
    const { candidate } = draft.record;
    if (candidate?.token !== slot.token || candidate.id || !isStillWanted(draft.record, work.state)) return;
    candidate.calls = [...new Set([...candidate.calls, call])];
    candidate.calledAt = draft.now;
    goTo(draft, "RequestWithRetry");
  });
  if (!marked.candidate?.calls.includes(call) || !isStillWanted(marked, work.state)) return { next: "Decide" };

  let id: string;
  try {
    id = await sendRequest(ports.ec2, request, userData);
  } catch (error) {
    return handleRefusal(ports, work, slot, call, error);
  }
  await work.edit((draft) => {
    const { candidate, retiring } = draft.record;
    const fleet = [candidate, ...retiring].find((other) => other?.token === slot.token);
    if (fleet && !fleet.id) note(draft, "Requested", `EC2 accepted the request as ${id}.`);
    if (fleet) fleet.id = id;
    if (candidate && fleet === candidate)
      Object.assign(candidate, { calls: [], note: undefined, roleRefusedSince: undefined });
    goTo(draft, "WaitForActive");
  });
  return { next: "WaitForActive" };
}

async function loadRequest(
  { documents }: Ports,
  record: ResourceRecord,
  slot: Slot,
): Promise<{ request: StoredRequest; userData: UserData }> {
  const request = await documents.get<StoredRequest>(record, "request", slot.token);
  if (!request) throw new MissingDocument(`The stored request ${slot.token} is not in the table.`);
  const hashes = userDataHashesIn(request);
  const userData = await documents.userData(record, hashes);
  const lost = hashes.find((hash) => !Object.hasOwn(userData, hash));
  if (lost) throw new MissingDocument(`The user data ${lost} is not in the table.`);
  return { request, userData };
}

async function handleRefusal(ports: Ports, work: Work, slot: Slot, call: string, error: unknown): Promise<StepResult> {
  const meaning = meaningOf(error);
  if (meaning === "unknown") throw error;

  const words = wordsOf(error);
  const role = await roleOf(ports, work.record, slot);
  const saved = await work.edit((draft) => {
    const { candidate } = draft.record;
    if (candidate?.token !== slot.token) return;
    if (meaning === "token-mismatch") candidate.tokenMismatch = true;
    else candidate.calls = candidate.calls.filter((other) => other !== call);
    // What follows is a wait, or no write at all.
    goTo(draft, "RequestWithRetry", true);
    if (meaning !== "role" || candidate.roleRefusedSince !== undefined) return;
    candidate.roleRefusedSince = draft.now;
    candidate.note = {
      reason: "WaitingForRole",
      message: `Waiting for IAM to propagate ${role}. EC2 says: ${words.message}`,
    };
    warn(draft, candidate.note.reason, candidate.note.message);
  });

  if (meaning === "token-mismatch") return { next: "Decide" };
  if (meaning === "not-found") throw new StepFailed({ ...words, canPass: false });
  if (meaning !== "role") throw error;
  if (ports.now() < (saved.candidate?.roleRefusedSince ?? 0) + TIMING.rolePropagation)
    throw new RoleNotReady(words.message);
  const message = `EC2 still refuses ${role} after two minutes: ${words.message} Check that it exists, and its trust policy and permissions.`;
  throw new StepFailed({ reason: words.reason, message, canPass: true });
}

async function roleOf({ documents }: Ports, record: ResourceRecord, slot: Slot): Promise<string> {
  const spec = (await documents.specsOf(record))(slot.spec);
  return "iam_fleet_role" in spec
    ? `the role ${spec.iam_fleet_role}`
    : `the instance profile ${spec.iam_instance_profile ?? spec.iam_instance_profile_arn}`;
}
