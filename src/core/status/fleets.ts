import type { FleetSummary } from "../../model/events.ts";
import { hasId, type Role } from "../../model/fleet.ts";
import type { Resource } from "../../model/resource.ts";

const ORDER: readonly Role[] = ["serving", "candidate", "retiring"];

/** Every fleet in play that has an id. */
export function fleetSummaries({ fleets }: Resource): FleetSummary[] {
  return fleets
    .filter(hasId)
    .toSorted((a, b) => ORDER.indexOf(a.role) - ORDER.indexOf(b.role))
    .map(({ id, role, observed }) => {
      const { reportedState: state = "submitted", target = 0, fulfilled = 0 } = observed ?? {};
      return { id, role, state, target, fulfilled };
    });
}
