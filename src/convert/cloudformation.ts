import { type Draft, failedDraft, type Job, noteAt, skip } from "./draft.ts";
import { problemAt, problemOf } from "./fault.ts";
import { draftFromConfig } from "./fleet-config.ts";
import { Faults, Intrinsics } from "./intrinsics.ts";
import { leftOutNotes } from "./left-out.ts";
import { isProperties } from "./scaling/parts.ts";
import { readTemplateScaling } from "./scaling/template.ts";
import { get, isEmpty, membersOf, nodesOf, type Tree, textOf } from "./tree.ts";

const FLEET = "AWS::EC2::SpotFleet";
const CONFIG = "SpotFleetRequestConfigData";

export function readTemplate(template: Tree, job: Job): void {
  const intrinsics = new Intrinsics(template, job.vars);
  const fleets = new Map<string, Draft>();
  const transform = get(template, "Transform");
  if (transform && [...nodesOf(transform)].some((node) => !(textOf(node) ?? "AWS::").startsWith("AWS::"))) {
    job.notes.push(noteAt(transform, "Macros are not run. If one changes a fleet, convert the processed template."));
  }
  for (const [id, resource] of membersOf(get(template, "Resources"))) {
    const type = textOf(get(resource, "Type"));
    if (id.startsWith("Fn::")) {
      if (id.startsWith("Fn::ForEach") && ![...nodesOf(resource)].some(({ value }) => value === FLEET)) continue;
      job.problems.push(problemAt(resource, `convert cannot expand ${id}. Convert the processed template.`));
    } else if (type === "AWS::CloudFormation::Stack") {
      job.unread++;
      job.notes.push(noteAt(resource, `The nested stack ${id} was not read. Convert its template too.`));
    } else if (type === "AWS::EC2::EC2Fleet") {
      skip(job, resource, `${id}: it is an EC2 Fleet, not a Spot Fleet.`);
    } else if (type === FLEET) {
      try {
        const condition = get(resource, "Condition");
        if (!condition || intrinsics.condition(condition)) {
          const draft = readFleet(id, resource, intrinsics);
          job.drafts.push(draft);
          fleets.set(id, draft);
        } else skip(job, resource, `${id}: ${intrinsics.whyFalse(condition)}`);
      } catch (error) {
        const problems = error instanceof Faults ? error.problems : [problemOf(error, resource)];
        job.drafts.push(failedDraft("fleet", id, resource, problems));
      }
    }
  }
  readTemplateScaling(template, fleets, job);
}

function readFleet(id: string, resource: Tree, intrinsics: Intrinsics): Draft {
  intrinsics.leftOut.length = 0;
  const properties = intrinsics.resolve(get(resource, "Properties") ?? { ...resource, value: null });
  const config = get(properties, CONFIG);
  if (!config || isEmpty(config)) throw new Faults([problemAt(resource, `${id} has no Properties.${CONFIG}. Add it.`)]);
  const draft = draftFromConfig({ name: id, place: resource, config, path: [CONFIG], tags: get(properties, "Tags") });
  for (const [key, property] of membersOf(properties)) {
    if (key === CONFIG || key === "Tags") continue;
    draft.problems.push(
      problemAt(property, `${FLEET} has no such property. Move it under ${CONFIG}, or remove it.`, key),
    );
  }
  draft.notes.push(...leftOutNotes(intrinsics.leftOut));
  const policy = get(resource, "DeletionPolicy");
  if (policy && textOf(intrinsics.resolve(policy))?.startsWith("Retain") && isProperties(draft.spec)) {
    draft.spec.prevent_destroy = true;
    const message =
      'DeletionPolicy keeps this fleet, so the spec has prevent_destroy, which refuses a delete. "spotkeeper release" lets go of a fleet and leaves it running.';
    draft.notes.push(noteAt(policy, message));
  }
  return draft;
}
