import { compactSpec, fromFleetConfig, inlineUserData, nestedTable, TABLES, type Table } from "../spec/index.ts";
import { type Draft, failedDraft, noteAt } from "./draft.ts";
import { problemAt, problemOf } from "./fault.ts";
import {
  formatPath,
  get,
  isEmpty,
  itemsOf,
  membersOf,
  nearestTo,
  nodesOf,
  type Path,
  parsePath,
  plainOf,
  type Tree,
  textOf,
  treeAt,
} from "./tree.ts";
import type { Note, Place } from "./types.ts";
import { isPlaceholder, NOT_ENCODED } from "./user-data.ts";

const LAUNCH_TYPE = /^LaunchSpecifications\[\d+\]\.InstanceType$/;
const LAUNCH_REQUIREMENTS = /^LaunchSpecifications\[\d+\]\.InstanceRequirements$/;
const NEEDS_TEMPLATE =
  "a spec takes instance requirements only with a launch template; move these settings to one and the requirements to its Overrides, or give an InstanceType instead";

/** A fleet in EC2's own vocabulary, which the AWS CLI and CloudFormation share. */
export interface FleetConfig {
  name: string;
  place: Place;
  config: Tree;
  /** Of `config` within its resource. */
  path: Path;
  tags?: Tree;
  /** True for an answer from EC2, false for a request. */
  described?: boolean;
}

export function draftFromConfig(source: FleetConfig): Draft {
  try {
    return readConfig(source);
  } catch (error) {
    return failedDraft("fleet", source.name, source.place, [problemOf(error, source.place)]);
  }
}

function readConfig(source: FleetConfig): Draft {
  const config = withTags(source);
  const read = fromFleetConfig(plainOf(config) as Record<string, unknown>);
  const at = (path: Path): Place & { path: string } => {
    const { file, line } = nearestTo(config, path);
    return { file, line, path: formatPath([...source.path, ...path]) };
  };
  const requirementsBeside = (path: string): boolean =>
    get(config, ...parsePath(path).slice(0, -1), "InstanceRequirements") !== undefined;
  // The console writes requirements in place of a type, which is one problem and not two.
  const unsupported = read.unsupported.filter(({ path }) => !(LAUNCH_TYPE.test(path) && requirementsBeside(path)));
  const problems = unsupported.map(({ path, message }) => {
    const found = at(parsePath(path));
    if (LAUNCH_REQUIREMENTS.test(path)) return problemAt(found, NEEDS_TEMPLATE, found.path);
    return problemAt(
      found,
      message.startsWith("has no equivalent")
        ? `${message}; check its spelling, remove it, or move it to a launch template`
        : message,
      found.path,
    );
  });
  for (const [index, launch] of itemsOf(source.described ? undefined : get(config, "LaunchSpecifications")).entries()) {
    const found = at(["LaunchSpecifications", index, "UserData"]);
    const isReported = problems.some(({ path }) => path === found.path);
    if (!isReported && isPlaceholder(get(launch, "UserData"))) problems.push(problemAt(found, NOT_ENCODED, found.path));
  }
  const notes = read.notes.map(({ path, message }) => noteAt(at(parsePath(path)), `${path}: ${message}.`));
  if (source.described) notes.push(...hiddenGroupNotes(config));
  if (!read.spec.terminate_instances_on_delete) {
    const message =
      "TerminateInstancesWithExpiration is false, so the spec has terminate_instances_on_delete: false. Deleting or replacing the fleet will leave its instances running; set it to true to end them.";
    notes.push(noteAt(at(["TerminateInstancesWithExpiration"]), message));
  }
  const spec = inlineUserData(compactSpec(read.spec), read.userData);
  const locate: Draft["locate"] = (path) => at(sourcePath(TABLES.fleet, spec, config, path));
  // A spec that lacks what could not be read would only fail again for the same reasons.
  return {
    kind: "fleet",
    name: source.name,
    place: source.place,
    spec: problems.length > 0 ? undefined : spec,
    locate,
    problems,
    notes,
  };
}

/** An answer's `Tags` are the fleet's current ones. A template's are added to its `TagSpecifications`. */
function withTags({ config, tags, described }: FleetConfig): Tree {
  if (!tags || !(config.value instanceof Map)) return config;
  if (described) return treeAt(config, new Map([...config.value, ["Tags", tags]]));
  const added = treeAt(tags, new Map(Object.entries({ ResourceType: treeAt(tags, "spot-fleet-request"), Tags: tags })));
  const written = get(config, "TagSpecifications");
  const all = [...(written?.value instanceof Map ? [written] : itemsOf(written)), added];
  return treeAt(config, new Map([...config.value, ["TagSpecifications", treeAt(written ?? tags, all)]]));
}

function hiddenGroupNotes(config: Tree): Note[] {
  const interfaces = itemsOf(get(config, "LaunchSpecifications")).flatMap((launch) =>
    itemsOf(get(launch, "NetworkInterfaces")),
  );
  const message =
    "EC2 does not report the security groups of a network interface. Add vpc_security_group_ids to the spec, or new instances get the VPC's default group.";
  return interfaces.filter((each) => isEmpty(get(each, "Groups"))).map((each) => noteAt(each, message));
}

/** Follows a path of the spec back into the source, as far as the attribute table leads. */
function sourcePath(table: Table, block: unknown, source: Tree, [name, ...rest]: Path): Path {
  const [key, attribute] =
    table.entries.find(([own, { spellings }]) => own === name || Object.hasOwn(spellings ?? {}, name ?? "")) ?? [];
  if (!key || !attribute?.ec2) return [];
  const own = parsePath(typeof attribute.ec2 === "string" ? attribute.ec2 : attribute.ec2.path);
  const found = get(source, ...own);
  const nested = nestedTable(attribute);
  const value = (block as Record<string, unknown> | undefined)?.[key];
  const [index] = rest;
  if (!nested) {
    const others = typeof attribute.ec2 === "string" ? [] : [...(attribute.ec2.claims ?? []), "NetworkInterfaces"];
    // A fault in a map names the key, and one in a list the position.
    const wanted = typeof index === "string" ? rest.join(".") : [value].flat()[index ?? 0];
    return [own, ...others.map(parsePath)].flatMap((path) => pathsTo(String(wanted), source, path))[0] ?? own;
  }
  if (!found) return own;
  if (typeof index !== "number") return [...own, ...sourcePath(nested, value, found, rest)];
  const entry = Array.isArray(value) ? value[index] : undefined;
  const position = closest(entry, itemsOf(found));
  const item = get(found, position);
  return item ? [...own, position, ...sourcePath(nested, entry, item, rest.slice(1))] : own;
}

/** Where `text` is written at or below `path`. EC2 wraps values in lists and objects that a spec does without. */
function pathsTo(text: string, source: Tree, path: Path): Path[] {
  const node = get(source, ...path);
  const written = textOf(node);
  if (written !== undefined) return [written, ...written.split(",")].some((each) => each.trim() === text) ? [path] : [];
  const keys = [...itemsOf(node).keys(), ...membersOf(node).keys()].slice(0, 1000);
  return keys.flatMap((key) => pathsTo(text, source, [...path, key]));
}

const wordsOfTree = new WeakMap<Tree, Set<string>>();

function words(text: string): string[] {
  return text.split(/[",:[\]{}]+/);
}

/** A spec's blocks are sorted, so an entry's source is the candidate that shares most of its values. */
function closest(entry: unknown, candidates: Tree[]): number {
  const wanted = [...new Set(words(JSON.stringify(entry ?? null)))].slice(0, 100);
  const scores = candidates.slice(0, 1000).map((candidate) => {
    const own =
      wordsOfTree.get(candidate) ?? new Set([...nodesOf(candidate)].flatMap((node) => words(textOf(node) ?? "")));
    wordsOfTree.set(candidate, own);
    return wanted.filter((word) => own.has(word)).length;
  });
  return scores.indexOf(Math.max(...scores));
}
