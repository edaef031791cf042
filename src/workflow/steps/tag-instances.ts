import { meaningOf } from "../../aws/errors.ts";
import { changeTags } from "../../aws/tags.ts";
import { repairsOf } from "../../core/fleet/instances.ts";
import { digest } from "../../lib/digest.ts";
import { traitsAmong } from "../../model/backend.ts";
import { liveFleetWith, note, taskFor, withFleet } from "../../model/resource.ts";
import { type Ec2Readers, instancesAndVolumes } from "../inventory.ts";
import { movedOn } from "../lease.ts";
import type { StepResult } from "../state.ts";
import { CONTINUE, type Work } from "../step.ts";
import type { CorePorts } from "../world.ts";

export async function tagInstances(ports: CorePorts & Ec2Readers, work: Work): Promise<StepResult> {
  const task = taskFor(work.resource, "TagInstances");
  const fleet = task && liveFleetWith(work.resource, task.token);
  if (!fleet) return CONTINUE;
  const spec = await ports.documents.specsOf(work.resource);
  const inventory = await instancesAndVolumes(ports, work.resource, [fleet], spec);
  const repairs = repairsOf(work.resource, fleet, inventory, { spec, traits: traitsAmong(ports.backends) });
  // Reading many instances takes long enough for a pause to have come.
  if (!taskFor(await work.reread(), "TagInstances")) return CONTINUE;
  // Our read and the decision's disagree, so one of them was stale.
  if (repairs.length === 0) return { next: "Wait", seconds: 1 };

  try {
    for (const { ids, changes } of repairs) await changeTags(ports.ec2, ids, changes);
  } catch (error) {
    // An instance or volume is too new for the tagging service, or has just gone.
    if (meaningOf(error) === "not-found") return { next: "Wait", seconds: 3 };
    throw error;
  }
  await work.edit((resource, now) => {
    const current = liveFleetWith(resource, fleet.token);
    if (!current) return resource;
    const tagged = withFleet(resource, {
      ...current,
      tagging: { ...current.tagging, last: { digest: digest(repairs), at: now } },
    });
    const count = repairs.flatMap(({ ids }) => ids).length;
    return note(movedOn(tagged, "Decide"), "Tagged", `Tagged ${count} instances and volumes.`);
  });
  return CONTINUE;
}
