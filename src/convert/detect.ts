import { readTemplate } from "./cloudformation.ts";
import { type Draft, type Job, noteAt, skip } from "./draft.ts";
import { problemAt } from "./fault.ts";
import { draftFromConfig } from "./fleet-config.ts";
import { scalingPartsIn } from "./scaling/described.ts";
import { readShowOutput } from "./terraform/show.ts";
import { readState } from "./terraform/state.ts";
import { get, isEmpty, itemsOf, membersOf, type Tree, textOf } from "./tree.ts";

const CONFIG_FIELDS = ["IamFleetRole", "TargetCapacity", "LaunchSpecifications"];
const GROUPS_NOTE =
  "Each group is a spec of its own. Deadline takes TargetCapacity as the most to scale to, and a spec runs all of it: lower it, or add autoscaling.";
const WRAPPERS = ["SpotFleetRequestConfig", "SpotFleetRequestConfigData"];
const BESIDE_CONFIG = new Set([
  "DryRun",
  "Tags",
  "SpotFleetRequestId",
  "SpotFleetRequestState",
  "ActivityStatus",
  "CreateTime",
]);

/** Hands a JSON or YAML document to the reader for its format. Returns false if it is in none. */
export function readDocument(document: Tree, name: string, job: Job): boolean {
  const has = (key: string): boolean => get(document, key) !== undefined;
  const inner = get(document, "TemplateBody") ?? get(document, "SpotFleetRequestConfigs");
  if (Array.isArray(document.value)) {
    const unknown = document.value.filter((item) => !readDocument(item, name, job));
    if (unknown.length > 0 && unknown.length === document.value.length) return false;
    for (const item of unknown)
      job.problems.push(problemAt(item, "This item is in no format that convert reads. Remove it."));
  } else if (inner) {
    const token = get(document, "NextToken");
    if (token && textOf(token))
      job.notes.push(noteAt(token, "This is only one page of fleets. Describe them again without a limit."));
    return readDocument(inner, name, job);
  } else if (has("Resources")) readTemplate(document, job);
  else if (has("format_version") || has("planned_values")) readShowOutput(document, job);
  else if (has("version") && (has("resources") || has("modules"))) readState(document, job);
  else if (isFleet(document)) readFleet(document, name, job);
  else if (holdsFleets(document)) readGroups(document, [], job);
  else {
    const parts = scalingPartsIn(document);
    for (const part of parts ?? []) job.cli.scaling.push(part);
    return parts !== undefined;
  }
  return true;
}

function isFleet(tree: Tree): boolean {
  return [...WRAPPERS, ...CONFIG_FIELDS].some((key) => get(tree, key));
}

function readFleet(tree: Tree, name: string, job: Job): void {
  const wrapper = WRAPPERS.find((key) => get(tree, key));
  if (wrapper) readWrapped(tree, wrapper, name, job);
  else add(job, draftFromConfig({ name, place: tree, config: tree, path: [] }));
}

function add(job: Job, draft: Draft, id?: string): void {
  job.drafts.push(draft);
  job.cli.fleets.push({ id, draft });
}

/** Requests by name, as Deadline's Spot plugin keeps one for each group, perhaps under its region. */
function holdsFleets(tree: Tree, depth: number = 2): boolean {
  return depth > 0 && [...membersOf(tree).values()].some((member) => isFleet(member) || holdsFleets(member, depth - 1));
}

function readGroups(groups: Tree, outer: string[], job: Job): void {
  if (outer.length === 0) job.notes.push(noteAt(groups, GROUPS_NOTE));
  for (const [name, group] of membersOf(groups)) {
    if (isFleet(group)) readFleet(group, [...outer, name].join("-"), job);
    else if (holdsFleets(group, 1)) readGroups(group, [...outer, name], job);
    else if (!isEmpty(group))
      job.problems.push(problemAt(group, "This stands among Spot Fleet requests, and is not one. Remove it.", name));
  }
}

/** `--cli-input-json` input, or one fleet of `describe-spot-fleet-requests`. */
function readWrapped(entry: Tree, wrapper: string, fileName: string, job: Job): void {
  const [id, state = ""] = ["SpotFleetRequestId", "SpotFleetRequestState"].map((key) => textOf(get(entry, key)));
  if (/^(cancelled|failed)/.test(state)) {
    skip(job, entry, `${id ?? "a fleet"}: it is ${state}.`);
    return;
  }
  const tags = get(entry, "Tags");
  const nameTag = itemsOf(tags).find((tag) => textOf(get(tag, "Key")) === "Name");
  const name = textOf(get(nameTag, "Value")) || id || fileName;
  const draft = draftFromConfig({
    name,
    place: entry,
    config: get(entry, wrapper) ?? entry,
    path: [wrapper],
    tags,
    described: id !== undefined,
  });
  if (id) {
    draft.notes.push(
      noteAt(
        entry,
        `${id} is already running. Applying this spec starts a second fleet; "spotkeeper import NAME ${id}" adopts the first.`,
      ),
    );
  }
  for (const [key, member] of membersOf(entry)) {
    if (key !== wrapper && !BESIDE_CONFIG.has(key))
      draft.problems.push(
        problemAt(member, `This does not belong beside ${wrapper}. Move it inside, or remove it.`, key),
      );
  }
  add(job, draft, id);
}
