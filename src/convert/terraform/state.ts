import { type Job, skip } from "../draft.ts";
import { Fault, problemAt } from "../fault.ts";
import { outputsOf, type RecordedRequest, readRecordedScaling } from "../scaling/recorded.ts";
import { PART_KINDS } from "../scaling/terraform.ts";
import { get, itemsOf, membersOf, type Tree, textOf, treeAt } from "../tree.ts";
import { unflatten } from "./flat-state.ts";
import { readRecorded } from "./recorded.ts";
import { kindOf } from "./resource.ts";
import { scriptFinder } from "./user-data-hash.ts";

const NEWEST_STATE = 4;
const NEWEST_SCHEMA = 1;
/** The key under which the provider SDK kept a resource's timeouts, in nanoseconds. */
const TIMEOUTS_KEY = "e2bfb730-ecaa-11e6-8f88-34363bc7c4c0";

interface Entry {
  type: string;
  address: string;
  instance: Tree;
  schemaVersion: Tree | undefined;
  deposed: boolean;
}

export function readState(state: Tree, job: Job): void {
  const version = get(state, "version");
  if (Number(textOf(version)) > NEWEST_STATE) {
    throw new Fault(
      'This state format is newer than convert knows. Convert the output of "terraform show -json".',
      version,
    );
  }
  const find = scriptFinder(state);
  const requests: RecordedRequest[] = [];
  const neighbours = [state, ...itemsOf(get(state, "modules"))].flatMap((module) => outputsOf(get(module, "outputs")));
  for (const { type, address, instance, schemaVersion, deposed } of [...currentEntries(state), ...oldEntries(state)]) {
    const kind = kindOf(type, get(instance, "attributes"));
    if (!kind && !deposed) neighbours.push({ type, address, attributes: neighbourOf(type, instance) });
    if (!kind) continue;
    if (deposed) skip(job, instance, `a deposed copy of ${address}. It may still be running.`);
    else if (Number(textOf(schemaVersion)) > NEWEST_SCHEMA) {
      job.problems.push(
        problemAt(instance, `${address} has a schema version that convert does not know. Convert the .tf files.`),
      );
    } else {
      const sensitive = itemsOf(get(instance, "sensitive_attributes")).length > 0;
      const recorded = { kind, address, attributes: attributesOf(instance), problems: [], sensitive };
      requests.push(...readRecorded(recorded, find, job));
    }
  }
  readRecordedScaling(requests, neighbours, job);
}

/** Only scaling is rebuilt from the flat format: any other resource is just searched for a fleet's id. */
function neighbourOf(type: string, instance: Tree): Tree {
  return PART_KINDS.has(type) ? attributesOf(instance) : instance;
}

function attributesOf(instance: Tree): Tree {
  const stored = get(instance, "attributes_flat") ?? get(instance, "attributes") ?? treeAt(instance, new Map());
  const flat = [...membersOf(stored).keys()].some((key) => key.includes("."));
  const attributes = flat ? unflatten(stored) : stored;
  const timeouts = get(instance, "meta", TIMEOUTS_KEY);
  if (timeouts) {
    const seconds = [...membersOf(timeouts)].map(
      ([key, time]) => [key, treeAt(time, `${Number(textOf(time)) / 1e9}s`)] as const,
    );
    membersOf(attributes).set("timeouts", treeAt(timeouts, new Map(seconds)));
  }
  return attributes;
}

function currentEntries(state: Tree): Entry[] {
  return itemsOf(get(state, "resources")).flatMap((resource) => {
    const [module, mode, written, name] = ["module", "mode", "type", "name"].map((key) => textOf(get(resource, key)));
    const type = `${mode === "data" ? "data." : ""}${written}`;
    return itemsOf(get(resource, "instances")).map((instance) => {
      const key = get(instance, "index_key");
      const index = textOf(key) === undefined ? "" : `[${JSON.stringify(key?.value)}]`;
      const address = `${module ? `${module}.` : ""}${type}.${name}${index}`;
      return {
        type,
        address,
        instance,
        schemaVersion: get(instance, "schema_version"),
        deposed: Boolean(textOf(get(instance, "deposed"))),
      };
    });
  });
}

/** State versions 1 to 3. */
function oldEntries(state: Tree): Entry[] {
  return itemsOf(get(state, "modules")).flatMap((module) => {
    const prefix = itemsOf(get(module, "path"))
      .slice(1)
      .map((name) => `module.${textOf(name)}.`)
      .join("");
    return [...membersOf(get(module, "resources"))].flatMap(([key, resource]) => {
      const primary = get(resource, "primary");
      return [...(primary?.value ? [primary] : []), ...itemsOf(get(resource, "deposed"))].map((instance) => ({
        type: key.split(".")[0] ?? "",
        address: prefix + key,
        instance,
        schemaVersion: get(instance, "meta", "schema_version"),
        deposed: instance !== primary,
      }));
    });
  });
}
