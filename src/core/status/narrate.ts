// The events that follow from a pass as a whole, rather than from one of its stages.
import { note, type Resource, servingOf, withEvent } from "../../model/resource.ts";
import { same } from "../../spec/index.ts";
import { fleetSummaries } from "./fleets.ts";
import { hasSettled, phaseOf } from "./phase.ts";

export function narrate(before: Resource, after: Resource): Resource {
  return noteOutcome(before, noteCapacity(before, after));
}

function noteCapacity(before: Resource, after: Resource): Resource {
  const fleets = fleetSummaries(after);
  if (same(fleets, fleetSummaries(before))) return after;
  const sentences = fleets.map(
    ({ id, state, fulfilled, target }) => `${id} is ${state} with ${fulfilled} of ${target} units.`,
  );
  return withEvent(after, {
    level: "info",
    reason: "Capacity",
    message: sentences.join(" ") || "No fleet is running.",
    fleets,
  });
}

function noteOutcome(before: Resource, after: Resource): Resource {
  const serving = servingOf(after);
  const phase = phaseOf(after);
  const { generation } = after.desired;
  // The end of a heal has an event of its own.
  const isNews = before.settled.generation !== generation || (phaseOf(before) !== phase && !before.drift);
  if (!serving || !isNews || !hasSettled(after)) return after;
  if (phase === "ended") return note(after, "Ended", `${serving.id} has expired or finished.`);
  const isReady = phase === "active" && serving.state === "ready";
  return isReady ? note(after, "Ready", `Generation ${generation} is active as ${serving.id}.`) : after;
}
