// Reads Application Auto Scaling for a pass of the core.
import { describeScaling, describeTargetTags, type ScalingClients } from "../aws/autoscaling.ts";
import { meaningOf, wordsOf } from "../aws/errors.ts";
import { withFoundScaling } from "../core/scaling/found.ts";
import { scalableFleets } from "../core/scaling/wanted.ts";
import { TIMING } from "../core/timing.ts";
import { traitsAmong } from "../model/backend.ts";
import type { Planned } from "../model/fleet.ts";
import { type Resource, servingOf, warn } from "../model/resource.ts";
import type { ScalingByFleet } from "../model/scaling.ts";
import { describeError } from "../runtime/log.ts";
import type { SpecLookup } from "../store/documents.ts";
import type { Edit } from "../store/records.ts";
import type { CorePorts } from "./world.ts";

type ScalingPorts = CorePorts & ScalingClients;

/** Only for a resource that has to do with scaling: the scan finds it on the others. A failure holds nothing else up. */
export async function readScaling(
  ports: ScalingPorts,
  resource: Resource,
  spec: SpecLookup,
): Promise<ScalingByFleet | undefined> {
  if (!resource.scaling && !resource.foundScaling && !resource.override) return undefined;
  const fleets = scalableFleets(resource, { spec, now: ports.now(), traits: traitsAmong(ports.backends) });
  try {
    const found = await Promise.all(fleets.map(({ id }) => describeScaling(ports, id)));
    return new Map(found.flatMap((byFleet) => [...byFleet]));
  } catch (error) {
    ports.log.warn("Could not read Application Auto Scaling", { error: describeError(error) });
    return undefined;
  }
}

/** Before a new fleet is requested, so that scaling which was attached since the last scan is not left behind. */
export async function findScaling(
  ports: ScalingPorts,
  resource: Resource,
  { purpose }: Planned,
  spec: SpecLookup,
): Promise<Edit> {
  const clock = { spec, now: ports.now(), traits: traitsAmong(ports.backends) };
  const id = scalableFleets(resource, clock).find((fleet) => fleet === servingOf(resource))?.id;
  if (!id) return (current) => current;
  try {
    const live = (await describeScaling(ports, id)).get(id);
    // A fleet that is gone may have taken its scaling with it, so what was stored of that is kept.
    const patienceMs = purpose === "replace" ? 0 : TIMING.longestLag;
    // Only a copy takes tags, so a failure to read them must not hold up scaling that the spec declares.
    const isCopied = live && withFoundScaling(resource, id, live, patienceMs, clock).foundScaling;
    const tags = isCopied && (await describeTargetTags(ports, id));
    return (current) => {
      if (current.desired.spec !== resource.desired.spec) return current;
      const next = withFoundScaling(current, id, live, patienceMs, clock);
      return next.foundScaling && live ? { ...next, foundScaling: { ...next.foundScaling, tags } } : next;
    };
  } catch (error) {
    // A replacement can wait for the answer. A heal cannot, and a refusal will not change.
    if (purpose === "replace" && meaningOf(error) !== "refused") throw error;
    const { reason, message } = wordsOf(error);
    return (current) =>
      warn(current, "ScalingUnread", `Could not check ${id} for scaling to copy. ${reason}: ${message}`);
  }
}
