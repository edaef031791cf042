// Why a rollout has failed, if it has.
import { distinct } from "../../lib/collections.ts";
import type { Serving, Successor } from "../../model/fleet.ts";
import type { Cause } from "../../model/reason.ts";
import { type Resource, servingOf } from "../../model/resource.ts";
import { timeoutCause } from "../fleet/deadline.ts";
import { isFulfilled } from "../fleet/life.ts";
import { newestPolicy } from "../goal.ts";
import type { World } from "../world.ts";

const MAX_SETBACKS = 5;
const MAX_ATTEMPTS = 5;
// One may be bad luck.
const MAX_CRASHES = 2;

/** `fleet` is the one on trial, and `isOverdue` says that its batch has had its time. */
export function rolloutFailure(
  resource: Resource,
  fleet: Successor | Serving,
  isOverdue: boolean,
  world: World,
): Cause | undefined {
  const { rollout, backoffs } = resource;
  const alarm = alarmCause(resource, fleet, world);
  if (alarm) return alarm;

  const resize = servingOf(resource)?.hold && backoffs.repair;
  const stuck = [backoffs.drain, backoffs.health, resize].find(
    (backoff) => backoff && backoff.attempts >= MAX_ATTEMPTS,
  );
  if (stuck) return { reason: stuck.reason, message: stuck.message, canPass: true, isUnknown: true };

  if (rollout?.batch?.token === fleet.token && rollout.batch.setbacks >= MAX_SETBACKS) {
    const message = `The new instances of ${fleet.id} were ready, and then no longer, ${MAX_SETBACKS} times.`;
    return { reason: "Unhealthy", message, canPass: false };
  }
  return isOverdue ? lateCause(resource, fleet, world) : undefined;
}

/** A heal is not held to the alarms: the loss that it makes up for may be why they fire. */
export function alarmCause(resource: Resource, fleet: Successor | Serving, world: World): Cause | undefined {
  const { health } = world;
  if (!health || (fleet.purpose === "heal" && fleet.role === "candidate")) return undefined;
  const { alarms } = newestPolicy(resource, world).rollout;
  const missing = alarms.find((name) => !health.alarms.has(name));
  if (missing)
    return {
      reason: "AlarmNotFound",
      message: `The alarm ${missing} does not exist. Correct rollout.alarms.`,
      canPass: false,
    };
  const firing = alarms.find((name) => health.alarms.get(name) === "ALARM");
  return firing ? { reason: "AlarmFiring", message: `The alarm ${firing} is in ALARM.`, canPass: false } : undefined;
}

/** Instances that launch and do not work would do the same again. A lack of capacity may pass. */
function lateCause(resource: Resource, fleet: Successor | Serving, world: World): Cause {
  const { progress, batch } = resource.rollout ?? {};
  const { readyTimeoutMs } = newestPolicy(resource, world).rollout;
  const since = (batch?.token === fleet.token ? batch.waitingSince : undefined) ?? fleet.calledAt;
  const crashes = world.observations.get(fleet.id)?.crashes?.filter(({ launchedAt }) => launchedAt >= since) ?? [];
  if (crashes.length >= MAX_CRASHES) {
    const why = distinct(crashes.map((crash) => crash.why)).join("; ");
    const message = `${crashes.length} new instances of ${fleet.id} ended by themselves (${why}). Check the image, the user data, the roles and any KMS key's grants.`;
    return { reason: "LaunchFailing", message, canPass: false };
  }

  // Instances that EC2 was slow to launch have not had a fair trial.
  const hadTime = batch?.filledAt !== undefined && world.now >= batch.filledAt + readyTimeoutMs / 2;
  const isShort = !isFulfilled(fleet) && fleet.timeline.error !== undefined;
  if (world.health && progress?.problem && hadTime && !isShort)
    return {
      reason: "Unhealthy",
      message: `After ${readyTimeoutMs / 1000} s, in ${fleet.id}, ${progress.problem}`,
      canPass: false,
    };

  const { reason, message } = timeoutCause(resource, fleet, world);
  const advice =
    "Old instances go only for ready ones, as far as rollout.max_unavailable allows. Under a quota, lower rollout.max_surge.";
  return { reason, message: `${message} ${advice}`, canPass: true };
}
