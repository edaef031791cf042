import { describeScaling, type ScalingClients } from "../../aws/autoscaling.ts";
import {
  deleteAlarm,
  deletePolicy,
  deregisterTarget,
  putPolicy,
  putScheduledAction,
  registerTarget,
} from "../../aws/autoscaling-writes.ts";
import { scalingOutlookOf } from "../../aws/causes.ts";
import {
  refusedScaling,
  type ScalingCalls,
  scalingCalls,
  sendingScaling,
  sentScaling,
} from "../../core/scaling/calls.ts";
import { refreshFoundScaling, takenOff } from "../../core/scaling/found.ts";
import { postponeScaling } from "../../core/scaling/needs.ts";
import { wantedScaling } from "../../core/scaling/wanted.ts";
import { traitsAmong } from "../../model/backend.ts";
import { note, type Resource, registrationOf, taskFor, withBackoff, withRegistration } from "../../model/resource.ts";
import type { Registration } from "../../model/scaling.ts";
import type { Tags } from "../../model/tags.ts";
import { same } from "../../spec/index.ts";
import { joinQueue } from "../../store/pacing.ts";
import { failureIn, StepFailed } from "../errors.ts";
import { movedOn } from "../lease.ts";
import type { StepResult } from "../state.ts";
import { CONTINUE, type Work } from "../step.ts";
import type { CorePorts } from "../world.ts";

type ScalingPorts = CorePorts & ScalingClients;

// CloudWatch takes three alarms a second.
const ROUNDS_PER_SECOND = 2;
// Eight minutes' worth, which outlasts the longest lag.
const TRIES_FOR_LAG = 8;

export async function syncScaling(ports: ScalingPorts, work: Work): Promise<StepResult> {
  const task = taskFor(work.resource, "SyncScaling");
  if (!task) return CONTINUE;
  try {
    await sync(ports, work, task.id);
  } catch (error) {
    await putOff(ports, work, error);
  }
  return CONTINUE;
}

async function sync(ports: ScalingPorts, work: Work, id: string): Promise<void> {
  const first = work.resource;
  const spec = await ports.documents.specsOf(first);
  const live = (await describeScaling(ports, id)).get(id);
  const now = ports.now();
  const clock = { spec, now, traits: traitsAmong(ports.backends) };
  if (!same(refreshFoundScaling(first, id, live, clock).foundScaling, first.foundScaling)) {
    await work.edit((resource) =>
      movedOn(
        same(resource.desired, first.desired) ? refreshFoundScaling(resource, id, live, clock) : resource,
        "Decide",
      ),
    );
    return;
  }
  const last = registrationOf(first, id);
  const wanted = wantedScaling(first, id, clock);
  const calls = scalingCalls(id, wanted, last, live, now);
  const sending = sendingScaling(id, wanted, last, calls, now);

  let isOurs = false;
  await work.edit((resource) => {
    isOurs = taskFor(resource, "SyncScaling")?.id === id && same(registrationOf(resource, id), last);
    return isOurs ? withRegistration(calls.deregister ? takenOff(resource, id) : resource, sending) : resource;
  });
  if (!isOurs) return;

  // A second delivery of this step may have taken over, and then the record is its to write.
  const finish = (change: (resource: Resource, now: number) => Resource): Promise<Resource> =>
    work.edit((resource, at) => (same(registrationOf(resource, id), sending) ? change(resource, at) : resource));
  const { foundScaling: found } = first;
  try {
    await send(ports, id, calls, found?.id === id ? undefined : found?.tags);
  } catch (error) {
    if (failureIn(error).is === "refused")
      await finish((resource, at) => withRegistration(resource, refusedScaling(sending, at)));
    throw error;
  }
  await finish((resource, at) => {
    const sent = sentScaling(sending, wanted, calls, at);
    const recorded = withBackoff(withRegistration(resource, sent), "scaling", undefined);
    return note(movedOn(recorded, "Decide"), "Autoscaling", describe(sent, calls));
  });
}

async function send(ports: ScalingPorts, id: string, calls: ScalingCalls, tags: Tags | undefined): Promise<void> {
  if (calls.register) await registerTarget(ports, id, calls.register, tags);
  for (const name of calls.deletePolicies) await deletePolicy(ports, id, name);
  for (const policy of calls.policies) await putPolicy(ports, id, policy);
  for (const action of calls.actions) await putScheduledAction(ports, id, action, ports.now());
  for (const name of calls.deleteAlarms) await deleteAlarm(ports, name);
  if (calls.deregister) await deregisterTarget(ports, id);
}

/** A wait goes into the record, not into the state machine, so that the fleets' other needs are served meanwhile. */
async function putOff({ table, now }: ScalingPorts, work: Work, error: unknown): Promise<void> {
  const failure = failureIn(error);
  if (failure.is !== "refused") throw error;
  const { cause, meaning } = failure;
  if (meaning === "throttled") {
    const waitMs = await joinQueue(table, "SyncScaling", now(), ROUNDS_PER_SECOND);
    await work.edit((resource, at) => movedOn(postponeScaling(resource, cause, at, waitMs), "Decide"));
    return;
  }
  const outlook = scalingOutlookOf(cause);
  const isEarly = outlook === "lag" && (work.resource.backoffs.scaling?.attempts ?? 0) < TRIES_FOR_LAG;
  if (!isEarly) throw new StepFailed({ ...cause, canPass: outlook !== "needs-user" });
  await work.edit((resource, at) => movedOn(postponeScaling(resource, cause, at), "Decide"));
}

function describe({ id, written, state }: Registration, { deregister }: ScalingCalls): string {
  const target = written.at(-1);
  if (state === "removed" || !target)
    return deregister
      ? `${id} is no longer scaled.`
      : `The scalable target of ${id} is left, as alarms that are not ours fire its policies.`;
  const { min, max, suspended } = target;
  if (suspended.scaleIn && suspended.scaleOut) return `The scaling of ${id} is suspended.`;
  if (suspended.scaleIn) return `${id} scales out as far as ${max} units, and not in for now.`;
  return `${id} scales from ${min} to ${max} units.`;
}
