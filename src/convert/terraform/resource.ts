import { INSTANCE_SETTING_FIELDS, TABLES } from "../../spec/index.ts";
import { type Draft, failedDraft, noteAt } from "../draft.ts";
import { problemAt, problemOf } from "../fault.ts";
import {
  formatPath,
  get,
  itemsOf,
  membersOf,
  nearestTo,
  nodesOf,
  plainOf,
  type Tree,
  textOf,
  treeAt,
} from "../tree.ts";
import type { Note, Problem } from "../types.ts";
import { isPlaceholder, NOT_ENCODED } from "../user-data.ts";
import { adaptInstance } from "./instance.ts";
import { asksForSpot, INSTANCE_TYPE, liftSpotOptions } from "./market-options.ts";
import { isZero, withoutUnset } from "./unset.ts";

export const FLEET_TYPE = "aws_spot_fleet_request";

export const KINDS: ReadonlyMap<string, Draft["kind"]> = new Map([
  [FLEET_TYPE, "fleet"],
  ["aws_spot_instance_request", "instance"],
]);

export interface TerraformResource {
  kind: Draft["kind"];
  name: string;
  attributes: Tree;
  /** True for a configuration, false for a state or a plan. */
  written: boolean;
  defaultTags?: Tree;
  ignoreChanges?: Tree[];
  problems: Problem[];
  notes: Note[];
}

/** The kind of spec that a resource of a state or a plan becomes, if any. */
export function kindOf(type: string, attributes: Tree | undefined): Draft["kind"] | undefined {
  return type === INSTANCE_TYPE && asksForSpot(attributes) ? "instance" : KINDS.get(type);
}

/** The spec shares Terraform's field names, so this is only about where the two behave differently. */
export function draftFromTerraform(resource: TerraformResource): Draft {
  const { kind, name, attributes: original, written } = resource;
  const [problems, notes] = [[...resource.problems], [...resource.notes]];
  const isRequest = kind === "instance" && !asksForSpot(original);
  const moved = liftSpotOptions(original);
  const attributes = withoutUnset(original, written);
  const fields = membersOf(attributes);

  const tags = [resource.defaultTags, fields.get("tags_all"), fields.get("tags")].flatMap((map) => map ?? []);
  fields.delete("tags_all");
  if (tags.length > 0 && tags.every(({ value }) => value instanceof Map || value === null)) {
    const merged = treeAt(tags.at(-1) ?? attributes, new Map(tags.flatMap((map) => [...membersOf(map)])));
    fields.set("tags", withoutUnset(merged, written, "tags"));
  }
  const region = fields.get("region");
  if (region)
    notes.push(noteAt(region, `A spec has no region. Apply it to the spotkeeper stack in ${textOf(region)}.`));
  fields.delete("region");
  notes.push(...carryIgnoreChanges(resource, attributes));
  if (kind === "fleet") notes.push(...adaptFleet(attributes, original, written));
  else problems.push(...adaptInstance(attributes));
  for (const key of isRequest ? INSTANCE_SETTING_FIELDS : []) {
    const field = fields.get(key);
    if (field)
      notes.push(noteAt(field, `Terraform never applies ${key} to a Spot request's instance. spotkeeper does.`));
  }
  const encoded = fields.get("user_data_base64");
  if (encoded && isPlaceholder(encoded)) problems.push(problemAt(encoded, NOT_ENCODED, "user_data_base64"));

  // The two tools have opposite defaults, so a reader should not have to know either.
  const explicit = kind === "fleet" ? ["terminate_instances_on_delete"] : [];
  try {
    const locate: Draft["locate"] = (path) => {
      const { file, line } = nearestTo(attributes, path);
      return { file, line, path: moved.get(String(path[0])) ?? formatPath(path) };
    };
    return { kind, name, place: original, spec: plainOf(attributes), explicit, locate, problems, notes };
  } catch (error) {
    return failedDraft(kind, name, original, [...problems, problemOf(error, original)]);
  }
}

function carryIgnoreChanges({ kind, ignoreChanges = [] }: TerraformResource, attributes: Tree): Note[] {
  const shape = TABLES[kind].attributes.ignore_changes?.codec.shape;
  const allowed = shape?.type === "set" && shape.of.type === "enum" ? shape.of.values : [];
  const notes: Note[] = [];
  const kept = new Map<string, Tree>();
  for (const item of ignoreChanges) {
    const field = (textOf(item) ?? "").replace(/^tags_all$|^tags\.%$/, "tags");
    const everything = field === "all" || field === "*";
    for (const each of allowed) if (everything || each === field) kept.set(each, treeAt(item, each));
    if (allowed.includes(field)) continue;
    const what = everything ? "Other fields" : field.slice(0, 100);
    notes.push(
      noteAt(
        item,
        `ignore_changes takes only ${allowed.join(", ")}, each as a whole. ${what} will not be ignored: an edit to the spec is applied.`,
      ),
    );
  }
  const [first] = kept.values();
  if (first) membersOf(attributes).set("ignore_changes", treeAt(first, [...kept.values()]));
  return notes;
}

function adaptFleet(attributes: Tree, original: Tree, written: boolean): Note[] {
  const fields = membersOf(attributes);
  const notes: Note[] = [];
  if (!fields.has("terminate_instances_on_delete")) {
    const expiring = fields.get("terminate_instances_with_expiration");
    const terminates = !isZero(expiring);
    fields.set("terminate_instances_on_delete", treeAt(expiring ?? attributes, terminates));
    const message = terminates
      ? "Terraform terminates this fleet's instances on delete, following terminate_instances_with_expiration. The spec keeps that: terminate_instances_on_delete is true."
      : "Terraform leaves this fleet's instances running, and billing, when it is deleted or replaced. The spec keeps that with terminate_instances_on_delete: false; set it to true to end them.";
    notes.push(noteAt(expiring ?? attributes, message));
  }
  for (const launch of itemsOf(fields.get("launch_specification"))) {
    // The provider sends only the ARN when it has both.
    if (get(launch, "iam_instance_profile_arn")) membersOf(launch).delete("iam_instance_profile");
    if (!written && !isZero(get(launch, "associate_public_ip_address")) && !get(launch, "vpc_security_group_ids")) {
      const message =
        "With a public IP, Terraform's state can lose the security groups. If this launch specification has any, add vpc_security_group_ids, or its instances get the default group.";
      notes.push(noteAt(launch, message));
    }
  }
  for (const config of written ? [] : itemsOf(fields.get("launch_template_config"))) {
    const template = membersOf(get(config, "launch_template_specification", 0));
    if (template.has("id")) template.delete("name");
  }
  for (const node of nodesOf(get(original, "launch_template_config") ?? treeAt(original, null))) {
    const [priority, bandwidth] = [get(node, "priority"), get(node, "network_bandwidth_gbps", 0)];
    if (written && priority && textOf(priority) === "0") {
      notes.push(
        noteAt(
          priority,
          "Terraform never sends priority 0, so EC2 ranks this override last. The spec keeps that; add priority: 0 to rank it first.",
        ),
      );
    }
    if (bandwidth)
      notes.push(
        noteAt(
          bandwidth,
          "Terraform never sends network_bandwidth_gbps. spotkeeper does, so fewer instance types may match.",
        ),
      );
  }
  return notes;
}
