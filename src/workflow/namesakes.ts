import { isForgottenRun, isNamesake, namesakeCause, rerunCause } from "../core/fleet/namesakes.ts";
import type { Reader, Traits } from "../model/backend.ts";
import type { Observation } from "../model/observation.ts";
import type { Cause } from "../model/reason.ts";
import { fleetIdsOf, type Resource } from "../model/resource.ts";
import { findAbandoned } from "../store/owners.ts";
import type { Ports } from "../store/ports.ts";
import { explainsTags, findRelease } from "../store/released.ts";
import { StepFailed } from "./errors.ts";

/** The record may be older than EC2, as after a restore. So EC2 is asked whether the name already has a fleet. */
export async function refuseNamesakes(ports: Ports, reader: Reader, resource: Resource, traits: Traits): Promise<void> {
  const known = new Set([...fleetIdsOf(resource), ...resource.kept].map(({ id }) => id));
  const ids = (await reader.taggedAs(resource.name)).filter((id) => !known.has(id));
  const cause = await obstacleAmong(ports, await reader.describe(ids), resource, traits);
  if (cause) throw new StepFailed(cause);
}

/** Why the resource must not get a new fleet, given those that have its name tag. */
export async function obstacleAmong(
  { table, stackName, now }: Ports,
  tagged: readonly Observation[],
  resource: Resource,
  { oneTime }: Traits,
): Promise<Cause | undefined> {
  const suspects = tagged.filter((one) => isNamesake(one, resource) || (oneTime && isForgottenRun(one, resource)));
  if (suspects.length === 0) return undefined;
  // One that we gave up is the scan's to cancel, or is over already and shown by a stale read.
  const abandoned = await findAbandoned(
    table,
    suspects.flatMap(({ clientToken }) => clientToken ?? []),
  );
  const releases = await Promise.all(suspects.map(({ id }) => findRelease(table, id)));
  const strangers = suspects.filter(
    ({ clientToken = "" }, index) => !abandoned.has(clientToken) && !explainsTags(releases[index], now()),
  );
  const running = strangers.find((one) => isNamesake(one, resource));
  return running ? namesakeCause(running, resource, stackName) : strangers[0] && rerunCause(strangers[0]);
}
