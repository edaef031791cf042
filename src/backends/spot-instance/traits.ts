import type { Backend, Traits } from "../../model/backend.ts";
import { isFleetSpec, type Spec } from "../../spec/index.ts";
import { INSTANCE_EVENTS } from "./events.ts";

const NAME = "spot-instance";

export const spotInstance: Backend = {
  name: NAME,
  kind: "instance",
  ids: { pattern: /^sir-[0-9a-z]{8,40}$/, example: "the Spot request's id, which starts with sir-" },
  traitsOf,
  launcherOf: ({ spotRequestId }) => spotRequestId,
  events: INSTANCE_EVENTS,
};

function traitsOf(spec: Spec): Traits | undefined {
  if (isFleetSpec(spec)) return undefined;
  return {
    backend: NAME,
    oneTime: spec.spot_type === "one-time",
    mutable: [],
    takesCover: false,
    tagsInstances: false,
    announcesLaunches: false,
    role: `the instance profile ${spec.iam_instance_profile ?? spec.iam_instance_profile_arn}`,
  };
}
