import type { Backend, Traits } from "../../model/backend.ts";
import { isFleetSpec, mutableSettingsOf, type Spec } from "../../spec/index.ts";
import { FLEET_EVENTS } from "./events.ts";

/** EC2 puts it on each of a fleet's instances. */
export const FLEET_TAG = "aws:ec2spot:fleet-request-id";
const NAME = "spot-fleet";

export const spotFleet: Backend = {
  name: NAME,
  kind: "fleet",
  ids: { pattern: /^sfr-[0-9a-zA-Z-]{36}$/, example: "sfr- and 36 more characters" },
  traitsOf,
  launcherOf: ({ tags }) => tags[FLEET_TAG],
  events: FLEET_EVENTS,
};

function traitsOf(spec: Spec): Traits | undefined {
  if (!isFleetSpec(spec)) return undefined;
  const oneTime = spec.fleet_type === "request";
  const terminatesExcess = spec.excess_capacity_termination_policy === "Default";
  return {
    backend: NAME,
    oneTime,
    mutable: oneTime ? [] : mutableSettingsOf(spec),
    // EC2 launches On-Demand instances only from templates.
    takesCover: !oneTime && terminatesExcess && spec.launch_template_config !== undefined,
    tagsInstances: true,
    announcesLaunches: true,
    role: `the role ${spec.iam_fleet_role}`,
  };
}
