import type { Ec2 } from "../../aws/ec2.ts";
import { meaningOf } from "../../aws/errors.ts";
import { createTags, deleteTags } from "../../aws/tags.ts";
import { note } from "../../store/draft.ts";
import { digest } from "../../store/format.ts";
import type { Ports } from "../../workflow/ports.ts";
import { repairsFor, tagFaults } from "../instance-tags.ts";
import { isStillWanted, type StepResult, type Work } from "../step.ts";
import { instancesAndVolumes } from "../take-inventory.ts";

export async function tagInstances(ports: Ports & { ec2: Ec2 }, work: Work): Promise<StepResult> {
  const slot = work.record.serving;
  if (!slot) return { next: "Decide" };
  const spec = await ports.documents.specsOf(work.record);
  const inventory = await instancesAndVolumes(ports.ec2, work.record, spec);
  const repairs = repairsFor(tagFaults(slot, spec, inventory), spec(slot.spec));
  if (!isStillWanted(await work.reread(), work.state)) return { next: "Decide" };
  // The two reads disagree, so one of them was stale.
  if (repairs.length === 0) return { next: "Wait", seconds: 1 };

  try {
    for (const { resources, set, remove } of repairs) {
      await deleteTags(ports.ec2, resources, remove);
      await createTags(ports.ec2, resources, set);
    }
  } catch (error) {
    // An instance or volume is too new for the tagging service, or has just gone.
    if (meaningOf(error) === "not-found") return { next: "Wait", seconds: 3 };
    throw error;
  }
  await work.edit((draft) => {
    const { serving } = draft.record;
    if (serving?.token !== slot.token) return;
    serving.lastTagging = { digest: digest(repairs), at: draft.now };
    note(draft, "Tagged", `Tagged ${repairs.flatMap((repair) => repair.resources).length} instances and volumes.`);
  });
  return { next: "Decide" };
}
