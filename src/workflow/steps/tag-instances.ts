import { meaningOf } from "../../aws/errors.ts";
import { changeTags } from "../../aws/tags.ts";
import { repairsOf } from "../../core/fleet/instance-faults.ts";
import type { SettingRepair } from "../../core/fleet/instance-settings.ts";
import { firstTagRepairs } from "../../core/fleet/instance-tags.ts";
import { TIMING } from "../../core/timing.ts";
import { digest } from "../../lib/digest.ts";
import { count } from "../../lib/words.ts";
import { type Answer, traitsAmong, type Writer, type Writers } from "../../model/backend.ts";
import { liveFleetWith, note, taskFor, withFleet } from "../../model/resource.ts";
import { CallFailed } from "../errors.ts";
import { type Ec2Readers, instancesAndVolumes } from "../inventory.ts";
import { movedOn } from "../lease.ts";
import type { StepResult } from "../state.ts";
import { CONTINUE, type Work } from "../step.ts";
import type { CorePorts } from "../world.ts";

export async function tagInstances(
  ports: CorePorts & Ec2Readers & { writers: Writers },
  work: Work,
): Promise<StepResult> {
  const task = taskFor(work.resource, "TagInstances");
  const fleet = task && liveFleetWith(work.resource, task.token);
  if (!fleet) return CONTINUE;
  const spec = await ports.documents.specsOf(work.resource);
  const inventory = await instancesAndVolumes(ports, work.resource, [fleet], spec);
  const repairs = repairsOf(work.resource, fleet, { inventory, spec, traits: traitsAmong(ports.backends) });
  // Reading many instances takes long enough for a pause to have come.
  if (!taskFor(await work.reread(), "TagInstances")) return CONTINUE;
  // Our read and the decision's disagree, so one of them was stale.
  if (repairs.length === 0) return { next: "Wait", seconds: 1 };

  const tags = firstTagRepairs(repairs.filter((repair) => "ids" in repair));
  const settings = repairs.filter((repair) => "instance" in repair);
  const writer = ports.writers(fleet.backend);
  // Some tag keys are banned while the metadata service shows tags, so either kind of change may have to come first.
  let refused = await configure(writer, settings);
  try {
    for (const { ids, changes } of tags) await changeTags(ports.ec2, ids, changes);
  } catch (error) {
    // An instance or volume is too new for the tagging service, or has just gone.
    if (meaningOf(error) === "not-found") return { next: "Wait", seconds: 3 };
    throw error;
  }
  if (refused && tags.length > 0) refused = await configure(writer, settings);
  if (refused) {
    // An instance takes no change while it starts, or while the last one is being applied.
    const since = Math.max(fleet.tagging.last?.at ?? 0, ...settings.map(({ instance }) => instance.launchedAt));
    const isEarly = refused.is === "refused" && ["busy", "not-found"].includes(refused.meaning);
    if (isEarly && ports.now() < since + TIMING.longestLag) return { next: "Wait", seconds: 2 };
    throw new CallFailed(refused);
  }
  await work.edit((resource, now) => {
    const current = liveFleetWith(resource, fleet.token);
    if (!current) return resource;
    const tagged = withFleet(resource, {
      ...current,
      tagging: { ...current.tagging, last: { digest: digest(repairs), at: now } },
    });
    const ids = tags.flatMap((repair) => repair.ids);
    const moved = movedOn(tagged, "Decide");
    return settings.reduce(
      (noted, { instance, changes }) =>
        note(noted, "Configured", `Set ${Object.keys(changes).join(", ")} on ${instance.id}.`),
      ids.length > 0 ? note(moved, "Tagged", `Tagged ${counted(ids)}.`) : moved,
    );
  });
  return CONTINUE;
}

function counted(ids: readonly string[]): string {
  const volumes = ids.filter((id) => id.startsWith("vol-")).length;
  const instances = ids.length - volumes;
  return [instances > 0 && count(instances, "instance"), volumes > 0 && count(volumes, "volume")]
    .filter(Boolean)
    .join(" and ");
}

/** Answers the first change that did not go through. */
async function configure(
  writer: Writer,
  repairs: readonly SettingRepair[],
): Promise<Exclude<Answer, { is: "done" }> | undefined> {
  for (const { instance, changes } of repairs) {
    const answer = await writer.configure(instance.id, changes, instance.settings ?? {});
    if (answer.is !== "done") return answer;
  }
  return undefined;
}
