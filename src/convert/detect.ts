import { readTemplate } from "./cloudformation.ts";
import { type Job, noteAt, skip } from "./draft.ts";
import { problemAt } from "./fault.ts";
import { draftFromConfig } from "./fleet-config.ts";
import { readShowOutput } from "./terraform/show.ts";
import { readState } from "./terraform/state.ts";
import { get, itemsOf, membersOf, type Tree, textOf } from "./tree.ts";

const CONFIG_FIELDS = ["IamFleetRole", "TargetCapacity", "LaunchSpecifications"];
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
  const wrapper = WRAPPERS.find(has);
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
  else if (wrapper) readWrapped(document, wrapper, name, job);
  else if (CONFIG_FIELDS.some(has))
    job.drafts.push(draftFromConfig({ name, place: document, config: document, path: [] }));
  else return false;
  return true;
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
  job.drafts.push(draft);
}
