// What a submission would do. It is made in memory, and the core is asked as the workflow will ask it.
import { type Assessment, assess } from "../core/assess.ts";
import { hasStopped } from "../core/backoff.ts";
import { expireOverride } from "../core/capacity/override.ts";
import { newResource, type Origin, submitted } from "../core/commands.ts";
import { needsNewFleet } from "../core/decide.ts";
import { newestGoal } from "../core/goal.ts";
import { phaseOf } from "../core/status/phase.ts";
import type { World } from "../core/world.ts";
import { digest } from "../lib/digest.ts";
import type { ReadBack } from "../model/observation.ts";
import { isAtRest } from "../model/phase.ts";
import { type Ref, type Resource, servingOf } from "../model/resource.ts";
import { hasExpired, type Spec } from "../spec/index.ts";
import { type CorePorts, type Reading, worldOf } from "../workflow/world.ts";
import { checkScriptsExist, type Proposal } from "./proposal.ts";
import { checkMayReplace } from "./protection.ts";
import { invalidField } from "./refusal.ts";

export interface Preview extends Assessment {
  /** The record as the submission would leave it. */
  resource: Resource;
  world: World;
  /** It is the spec that was last submitted. */
  isDesired: boolean;
  readBack: ReadBack | undefined;
}

/** Asks EC2 nothing: the observed state is the one that the last event or scan stored. */
export async function preview(
  ports: CorePorts,
  ref: Ref,
  stored: Resource | undefined,
  proposal: Proposal,
  cause: Origin["cause"] = "submit",
): Promise<Preview> {
  const { spec } = proposal;
  const { documents } = ports;
  await checkScriptsExist(ports, stored, proposal);
  const [lookup, readBack] = await Promise.all([
    documents.specsOf(...(stored ? [stored] : [])),
    stored && documents.readBackOf(stored),
  ]);

  // A spec that an older release stored keeps its hash, though its canonical form may have gained fields since.
  const isSame = stored !== undefined && digest(lookup(stored.desired.spec)) === digest(spec);
  const hash = isSame ? stored.desired.spec : digest(spec);
  const origin = { by: "", cause, at: ports.now() };
  const next = stored ? submitted(stored, hash, origin) : newResource({ ...ref, uid: "" }, hash, origin);
  const withProposal = (wanted: string): Spec => (wanted === hash ? spec : lookup(wanted));
  const world = worldOf(ports, withProposal, { observedAt: origin.at, observations: lastObserved(stored, readBack) });
  const resource = expireOverride(next, world);

  const assessed = (one: Resource): Assessment => assess(one, servingOf(one), newestGoal(one, world), world);
  const inPlace = assessed(resource);
  const assessment = resource.scaling && needsNewFleet(inPlace.decision) ? assessed(whileReplaced(resource)) : inPlace;
  if (needsNewFleet(assessment.decision) && hasExpired(spec, world.now))
    throw invalidField(
      "valid_until",
      `${spec.valid_until} has passed, so a new request could launch nothing. Move it, or remove it.`,
    );
  // An old revision may simply predate the field, so going back to it is no decision to give the protection up.
  const inForce = stored && cause === "rollback" ? [spec, lookup(stored.desired.spec)] : [spec];
  checkMayReplace(ref, inForce, assessment.decision);
  return { ...assessment, resource, world, readBack, isDesired: isSame && !stored.deleting };
}

/** No autoscaler is left in charge of its bounds, so the capacity is brought within them wherever it has got to. */
export function whileReplaced(resource: Resource): Resource {
  return { ...resource, scaling: undefined };
}

/** Submitting the desired spec again is a retry only when that spec has failed to apply, or its heal was given up. */
export function isRetry(resource: Resource): boolean {
  return (resource.failure !== undefined || hasStopped(resource.backoffs.recreate)) && phaseOf(resource) === "failed";
}

/** While work is under way the stored read-back is older than the applied spec, and would look like drift. */
export function lastObserved(stored: Resource | undefined, readBack: ReadBack | undefined): Reading["observations"] {
  const { id, observed } = (stored && isAtRest(phaseOf(stored)) && servingOf(stored)) || {};
  if (!id || !observed || readBack?.id !== id || !readBack.spec) return new Map();
  return new Map([[id, { id, observed, spec: readBack.spec, tags: readBack.tags }]]);
}
