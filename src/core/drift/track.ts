// Keeps the record's account of drift true. Healing it is the business of other stages.
import { firstFew } from "../../lib/words.ts";
import { hasBeenReady, type Serving } from "../../model/fleet.ts";
import { isAlive } from "../../model/observation.ts";
import type { Reason } from "../../model/reason.ts";
import { note, type Resource, registrationOf, servingOf, warn } from "../../model/resource.ts";
import { type Change, type MutableSetting, settingAt, settingChanges } from "../../spec/index.ts";
import { assessFleet } from "../assess.ts";
import { hasStopped } from "../backoff.ts";
import { instanceFaults } from "../fleet/instance-faults.ts";
import { faultOf } from "../fleet/life.ts";
import { steadyObservation } from "../fleet/writes.ts";
import type { Current } from "../inputs.ts";
import { nextToMake } from "../templates/make.ts";
import type { World } from "../world.ts";
import { instanceSettingDrift, SETTING_DRIFTS } from "./instance-settings.ts";

const MAX_LISTED = 5;
const INSTANCE_TAGS = "InstanceTagsChanged";

export function detectDrift(resource: Resource, world: World): Resource {
  const drift = driftIn(resource, world);
  if (!drift) return resource;
  if (resource.drift?.reason === drift.reason) return { ...resource, drift };
  // A heal that was given up for one drift must not keep another from its own tries.
  const backoffs = Object.fromEntries(Object.entries(resource.backoffs).filter(([, one]) => !hasStopped(one)));
  return warn({ ...resource, drift, backoffs }, "Drifted", `${drift.reason}: ${drift.message}`);
}

/** Drift is over only on a read that could have shown it, of a fleet that has been read back. */
export function clearDrift(resource: Resource, world: World): Resource {
  const { drift, settled } = resource;
  const serving = servingOf(resource);
  if (!drift || settled.token !== serving?.token) return resource;
  const cleared = { ...resource, drift: undefined };
  if (!serving || serving.state === "ended") return cleared;
  const isOnInstances = [INSTANCE_TAGS, ...SETTING_DRIFTS].includes(drift.reason);
  const hasSeenAll = world.inventory && !serving.tagging.sweepsInDoubt;
  const couldShow = steadyObservation(resource, serving, world) && (!isOnInstances || hasSeenAll);
  if (!couldShow || serving.state !== "ready" || driftIn(resource, world)) return resource;
  return note(cleared, "Healed", `${drift.reason} is resolved: ${serving.id} matches its spec again.`);
}

function driftIn(resource: Resource, world: World): Reason | undefined {
  const fleet = servingOf(resource);
  if (!fleet) return undefined;
  const { id, observed } = fleet;
  const { current, decision } = assessFleet(resource, fleet, world);
  if (current?.life === "ended") return undefined;
  if (observed?.state === "vanished") return { reason: "FleetVanished", message: `EC2 no longer knows ${id}.` };
  if (current?.life === "gone") return { reason: "FleetCancelled", message: `${id} was cancelled outside spotkeeper.` };
  if (current && (nextToMake(resource, current.applied) || isStillWithoutTemplate(resource, current)))
    return { reason: "TemplateDeleted", message: `The launch template of ${id} is gone, so it can launch nothing.` };
  if (decision.drift.length > 0) return describe(decision.drift, current?.mutable ?? []);
  const scaling = registrationOf(resource, id)?.drift;
  if (scaling) return { reason: "ScalingChanged", message: scaling };
  const cause = faultOf(fleet)?.cause;
  if (cause && hasBeenReady(fleet)) return { reason: "FleetInError", message: cause.message };
  return instanceSettingDrift(resource, fleet, world) ?? instanceTagDrift(resource, fleet, world);
}

/** A one-time fleet cannot be given a template that has been made again, as for its successor. */
function isStillWithoutTemplate({ drift }: Resource, { mutable, live, expected }: Current): boolean {
  const field = "launch_template_config";
  if (drift?.reason !== "TemplateDeleted" || !live || mutable.some(({ name }) => name === field)) return false;
  return settingChanges(field, live.spec, expected).length > 0;
}

function describe(drift: readonly Change[], mutable: readonly MutableSetting[]): Reason {
  const first = settingAt(drift[0]?.path ?? "");
  const show = (value: unknown): string => (value === null ? "unset" : JSON.stringify(value).slice(0, 100));
  const each = drift.map(({ path, from, to }) => `${path} is ${show(from)} and should be ${show(to)}`);
  return {
    reason: mutable.find(({ name }) => name === first)?.drift ?? "TagsChanged",
    message: `${firstFew(each, MAX_LISTED, "; ")}.`,
  };
}

function instanceTagDrift(resource: Resource, fleet: Serving, world: World): Reason | undefined {
  if (!isAlive(fleet.observed)) return undefined;
  const [first, ...others] = instanceFaults(resource, fleet, world).tags.filter(({ isDrift }) => isDrift);
  if (!first) return undefined;
  const keys = Object.keys(first.changes).slice(0, MAX_LISTED).join(", ");
  const more = others.length > 0 ? ` and ${others.length} more` : "";
  return { reason: INSTANCE_TAGS, message: `Tags (${keys}) are missing or changed on ${first.id}${more}.` };
}
