import type { Ec2 } from "../../aws/ec2.ts";
import { buildRequest, type StoredRequest } from "../../aws/request.ts";
import type { Spec } from "../../spec/index.ts";
import { note } from "../../store/draft.ts";
import type { Ports } from "../../workflow/ports.ts";
import { ownershipTags } from "../ownership.ts";
import { checkZones, rootDevicesOf } from "../preflight.ts";
import { hasExpired, startsAt } from "../slot.ts";
import { goTo, StepFailed, type StepResult, type Work } from "../step.ts";

/** Fixes the exact request, so that every later attempt, even by a newer release, sends the same one. */
export async function buildLaunchSpecs(ports: Ports & { ec2: Ec2 }, work: Work): Promise<StepResult> {
  const { record } = work;
  const slot = record.candidate;
  if (!slot || slot.built || record.desired.generation !== work.state.generation) return { next: "Decide" };

  const spec = { ...(await ports.documents.specsOf(record))(slot.spec), ...slot.borrowed } as Spec;
  if (hasExpired(spec, ports.now())) {
    throw new StepFailed({
      reason: "Expired",
      message: `valid_until (${spec.valid_until}) has passed. Move it, or remove it.`,
      canPass: false,
    });
  }
  const [rootDevices] = await Promise.all([rootDevicesOf(ports.ec2, spec), checkZones(ports.ec2, spec)]);
  // EC2 refuses a single request that starts in the past, which every later heal of it would.
  const valid_from = record.kind === "instance" && startsAt(spec) <= ports.now() ? undefined : spec.valid_from;
  const owned = { ...spec, valid_from, tags: { ...spec.tags, ...ownershipTags(record, slot.token) } };
  const request: StoredRequest = buildRequest(owned, slot.token, rootDevices);
  await ports.documents.put(record, "request", slot.token, request);

  const saved = await work.edit((draft) => {
    const { candidate } = draft.record;
    if (candidate?.token !== slot.token || candidate.built) return;
    Object.assign(candidate, { built: true, rootDevices, borrowed: undefined });
    note(draft, "Built", "The request and its client token are stored.");
    goTo(draft, "RequestWithRetry");
  });
  return { next: saved.desired.generation === work.state.generation ? "RequestWithRetry" : "Decide" };
}
