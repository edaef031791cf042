// A running fleet whose tags name a resource that does not know it. After a restore, that is the one which serves.
import { type Fleet, hasId } from "../../model/fleet.ts";
import { isAlive, type Observation } from "../../model/observation.ts";
import type { Cause } from "../../model/reason.ts";
import type { Resource } from "../../model/resource.ts";
import { missingTags, otherStackIn, ownerNameIn, ownershipTags } from "../../model/tags.ts";

export function isNamesake(observation: Observation, { name, fleets }: Resource): boolean {
  const isKnown = fleets.some((fleet) => standsFor(fleet, observation));
  return isAlive(observation.observed) && ownerNameIn(observation.tags) === name && !isKnown;
}

/** It was requested for the submission that the record still takes to be waiting. A one-time spec must not run again. */
export function isForgottenRun(observation: Observation, resource: Resource): boolean {
  const { tags, clientToken = "", createdAt = 0 } = observation;
  const isOurs = Object.keys(missingTags(tags, ownershipTags(resource, clientToken))).length === 0;
  // Only whole seconds may come back.
  const isSince = createdAt >= Math.floor(resource.desired.at / 1000) * 1000;
  return isOurs && isSince && !resource.fleets.some((fleet) => standsFor(fleet, observation));
}

export function rerunCause({ id }: Observation): Cause {
  const message = `${id} was already requested for this one-time spec, though the record does not know of it.`;
  return { reason: "AlreadyRan", message, canPass: false };
}

export function standsFor(fleet: Fleet, { id, clientToken }: Pick<Observation, "id" | "clientToken">): boolean {
  return fleet.token === clientToken || (hasId(fleet) && fleet.id === id);
}

/** It passes when the user has dealt with that fleet, which takes no new submission. */
export function namesakeCause({ id, tags }: Observation, { kind, name }: Resource, stackName: string): Cause {
  const other = otherStackIn(tags, stackName);
  const fix = other
    ? `It belongs to the stack ${other}. Use another name, or delete it there.`
    : `Adopt it with \`spotkeeper import ${kind}/${name} ${id}\`, or cancel it.`;
  const message = `${id} is running with the ownership tags of ${name}, so no second one is requested. ${fix}`;
  return { reason: "AlreadyRunning", message, canPass: true };
}
