import type { Ec2 } from "../../aws/ec2.ts";
import { deleteTemplate, deleteVersions, listVersions, setDefaultVersion } from "../../aws/templates.ts";
import { isUnknownTemplate } from "../../core/templates/make.ts";
import { beginTidying, postponeTidying, type TidyCalls, tidied } from "../../core/templates/tidy.ts";
import { taskFor } from "../../model/resource.ts";
import { same } from "../../spec/index.ts";
import type { Ports } from "../../store/ports.ts";
import { failureIn } from "../errors.ts";
import { movedOn } from "../lease.ts";
import type { StepResult } from "../state.ts";
import { CONTINUE, type Work } from "../step.ts";

export async function tidyTemplate({ ec2 }: Ports & { ec2: Ec2 }, work: Work): Promise<StepResult> {
  const task = taskFor(work.resource, "TidyTemplate");
  if (!task) return CONTINUE;
  const { templates } = work.resource;
  const listed = await listVersions(ec2, task.name);

  let calls: TidyCalls = { do: "nothing" };
  await work.edit((resource, now) => {
    const isOurs = same(taskFor(resource, "TidyTemplate"), task) && same(resource.templates, templates);
    const begun = isOurs ? beginTidying(resource, task, listed, now) : undefined;
    calls = begun?.calls ?? { do: "nothing" };
    return begun?.resource ?? resource;
  });

  const wentThrough = await send(ec2, task.name, calls);
  await work.edit((resource, now) =>
    movedOn(wentThrough ? tidied(resource, task.name, calls, now) : postponeTidying(resource, now), "Decide"),
  );
  return CONTINUE;
}

/** False if EC2's reads and writes disagree on what exists. A later listing settles that. */
async function send(ec2: Ec2, name: string, calls: TidyCalls): Promise<boolean> {
  try {
    if (calls.do === "delete") await deleteTemplate(ec2, name);
    if (calls.do === "prune") {
      await setDefaultVersion(ec2, name, calls.default);
      await deleteVersions(ec2, name, calls.versions);
    }
    return true;
  } catch (error) {
    if (isUnknownTemplate(failureIn(error).cause)) return false;
    throw error;
  }
}
