import {
  awaitsId,
  calling,
  callRefused,
  isSendable,
  roleRefused,
  tokenInUse,
  withId,
} from "../../core/fleet/request.ts";
import { isTooNew } from "../../core/templates/make.ts";
import { TIMING } from "../../core/timing.ts";
import { type Answer, type Readers, traitsAmong, type Writers } from "../../model/backend.ts";
import type { Built, Requested } from "../../model/fleet.ts";
import { fleetWith, note, type Resource, taskFor, warn, withFleet } from "../../model/resource.ts";
import { type Spec, type UserData, userDataHashes } from "../../spec/index.ts";
import { MissingDocument } from "../../store/documents.ts";
import { CallFailed, StepFailed, TooEarly } from "../errors.ts";
import { assigned, movedOn, resting } from "../lease.ts";
import { refuseNamesakes } from "../namesakes.ts";
import type { StepResult } from "../state.ts";
import { CONTINUE, type Work } from "../step.ts";
import type { CorePorts } from "../world.ts";

type Refusal = Extract<Answer, { is: "refused" }>;

/** The state machine retries this by name. */
class RoleNotReady extends Error {
  override readonly name = "RoleNotReady";
}

export async function requestWithRetry(
  ports: CorePorts & { readers: Readers; writers: Writers },
  work: Work,
): Promise<StepResult> {
  const fleet = fleetToRequest(work.resource);
  if (!fleet) return CONTINUE;
  const { token } = fleet;
  const spec = (await ports.documents.specsOf(work.resource))(fleet.applied.spec);
  const [{ request, userData }] = await Promise.all([
    loadRequest(ports, work.resource, token, spec),
    refuseNamesakes(ports, ports.readers(fleet.backend), work.resource, traitsAmong(ports.backends)(spec)),
  ]);

  // The call is on record before it is made: from here on, a fleet may exist that only the token leads to.
  const call = ports.randomId().slice(0, 8);
  const marked = await work.edit((resource, now) => {
    const current = fleetToRequest(resource);
    if (current?.token !== token) return resource;
    return assigned(withFleet(resource, calling(current, call, now)), { step: "RequestWithRetry", token });
  });
  if (fleetToRequest(marked)?.token !== token) return CONTINUE;

  const answer = await ports.writers(fleet.backend).request(request, userData);
  if (answer.is === "unknown") throw new CallFailed(answer);
  if (answer.is === "refused") return handleRefusal(ports, work, { token, call, spec }, answer);
  await work.edit((resource, now) => movedOn(accepted(resource, token, answer.value, now), "WaitForActive"));
  return CONTINUE;
}

function fleetToRequest(resource: Resource): Built | Requested | undefined {
  const task = taskFor(resource, "RequestWithRetry");
  const fleet = task && fleetWith(resource, task.token);
  return isSendable(fleet) ? fleet : undefined;
}

async function loadRequest(
  { documents }: CorePorts,
  resource: Resource,
  token: string,
  spec: Spec,
): Promise<{ request: unknown; userData: UserData }> {
  const request = await documents.get(resource, "request", token);
  if (!request) throw new MissingDocument(`The stored request ${token} is not in the table.`);
  return { request, userData: await documents.allUserData(resource, userDataHashes(spec)) };
}

/** The id is taken even by a fleet that has been given up meanwhile, so that it can be cancelled. */
function accepted(resource: Resource, token: string, id: string, now: number): Resource {
  const fleet = fleetWith(resource, token);
  if (!awaitsId(fleet)) return resource;
  return note(withFleet(resource, withId(fleet, id, now)), "Requested", `EC2 accepted the request as ${id}.`);
}

async function handleRefusal(
  ports: CorePorts,
  work: Work,
  { token, call, spec }: { token: string; call: string; spec: Spec },
  refusal: Refusal,
): Promise<StepResult> {
  const { meaning, cause } = refusal;
  const { role } = traitsAmong(ports.backends)(spec);
  const saved = await work.edit((resource, now) => {
    const fleet = fleetWith(resource, token);
    if (fleet?.state !== "requested") return resource;
    if (meaning === "token-mismatch") return movedOn(withFleet(resource, tokenInUse(fleet)), "WaitForActive");
    const refused = callRefused(fleet, call);
    if (meaning !== "role" || fleet.roleRefusal) return resting(withFleet(resource, refused));
    const waiting = roleRefused(refused, role, cause, now);
    return warn(resting(withFleet(resource, waiting)), waiting.roleRefusal.reason, waiting.roleRefusal.message);
  });

  if (meaning === "token-mismatch") return CONTINUE;
  if (isTooNew(saved, cause, ports.now())) throw new TooEarly();
  if (meaning === "not-found") throw new StepFailed({ ...cause, canPass: false });
  if (meaning !== "role") throw new CallFailed(refusal);
  const since = fleetToRequest(saved)?.roleRefusal?.since;
  if (since === undefined) return CONTINUE;
  if (ports.now() < since + TIMING.rolePropagation) throw new RoleNotReady(cause.message);
  const message = `EC2 still refuses ${role} after two minutes: ${cause.message} Check that it exists, and its trust policy and permissions.`;
  throw new StepFailed({ reason: cause.reason, message, canPass: true, isUnknown: true });
}
