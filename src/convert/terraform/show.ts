import { type Job, skip } from "../draft.ts";
import { problemAt } from "../fault.ts";
import { Budget, MAX_RESOURCES } from "../limits.ts";
import { outputsOf, type RecordedRequest, readRecordedScaling } from "../scaling/recorded.ts";
import { get, itemsOf, membersOf, nodesOf, type Tree, textOf, treeAt } from "../tree.ts";
import { fillUnknowns } from "./plan-unknowns.ts";
import { readRecorded } from "./recorded.ts";
import { kindOf } from "./resource.ts";
import { scriptFinder } from "./user-data-hash.ts";

/** Reads the output of `terraform show -json`, for a plan or a state. */
export function readShowOutput(document: Tree, job: Job): void {
  const errored = get(document, "errored");
  if (errored?.value === true)
    job.problems.push(problemAt(errored, "This plan failed, so it may lack fleets. Fix it and plan again."));
  const changes = new Map<string, Tree>();
  for (const change of itemsOf(get(document, "resource_changes"))) {
    if (get(change, "deposed")) continue;
    const address = textOf(get(change, "address")) ?? "";
    if (get(change, "change", "after")?.value !== null) changes.set(address, change);
    else if (isRequest(change, "before")) skip(job, change, `${address}: the plan removes it.`);
  }

  const planned = get(document, "planned_values") ?? get(document, "values");
  const resources = planned
    ? resourcesOf(get(planned, "root_module"))
    : [...changes].map(([address, change]) => ({ address, resource: change }));
  const find = scriptFinder(document);
  const budget = new Budget();
  const settled = itemsOf(get(document, "resource_changes")).every(
    (change) => isRequest(change, "after") || !hasMark(get(change, "change", "after_unknown")),
  );
  const configurationOf = configurationFinder(document);
  const requests: RecordedRequest[] = [];
  const neighbours = outputsOf(get(planned, "outputs"), get(document, "configuration", "root_module", "outputs"));
  for (const { address, resource } of resources) {
    const type = textOf(get(resource, "mode")) === "data" ? "data" : (textOf(get(resource, "type")) ?? "");
    const change = get(changes.get(address), "change");
    const attributes = get(resource, "values") ?? get(change, "after") ?? treeAt(resource, new Map());
    const kind = kindOf(type, attributes);
    const [unknown, written] = [get(change, "after_unknown"), configurationOf(address)];
    const [expressions, forEach] = [get(written, "expressions"), get(written, "for_each_expression")];
    if (!kind && !get(resource, "deposed_key"))
      neighbours.push({ type, address, attributes, unknown, expressions, forEach });
    if (!kind) continue;
    if (get(resource, "deposed_key")) {
      skip(job, resource, `a deposed copy of ${address}. It may still be running.`);
      continue;
    }
    if (job.drafts.length > MAX_RESOURCES) return;
    const problems = fillUnknowns(attributes, unknown, { kind, address, settled, vars: job.vars, budget, expressions });
    const sensitive = hasMark(get(resource, "sensitive_values") ?? get(change, "after_sensitive"));
    requests.push(...readRecorded({ kind, address, attributes, problems, sensitive }, find, job));
  }
  readRecordedScaling(requests, neighbours, job);
}

function isRequest(change: Tree, side: "before" | "after"): boolean {
  return kindOf(textOf(get(change, "type")) ?? "", get(change, "change", side)) !== undefined;
}

function hasMark(marks: Tree | undefined): boolean {
  return marks !== undefined && [...nodesOf(marks)].some(({ value }) => value === true);
}

function resourcesOf(module: Tree | undefined): { address: string; resource: Tree }[] {
  const own = itemsOf(get(module, "resources")).map((resource) => {
    let address = textOf(get(resource, "address")) ?? "";
    // Terraform 0.12 left the module and the index out of a state's addresses.
    const [parent, index] = [textOf(get(module, "address")), get(resource, "index")];
    if (parent && !address.startsWith("module.")) address = `${parent}.${address}`;
    if (textOf(index) !== undefined && !address.endsWith("]")) address += `[${JSON.stringify(index?.value)}]`;
    return { address, resource };
  });
  return [...own, ...itemsOf(get(module, "child_modules")).flatMap(resourcesOf)];
}

/** Gives the configuration of the resource at an address. */
function configurationFinder(document: Tree): (address: string) => Tree | undefined {
  const byAddress = new Map<string, Tree>();
  const modules = [{ prefix: "", module: get(document, "configuration", "root_module") }];
  for (const { prefix, module } of modules) {
    for (const resource of itemsOf(get(module, "resources"))) {
      byAddress.set(prefix + textOf(get(resource, "address")), resource);
    }
    for (const [name, call] of membersOf(get(module, "module_calls"))) {
      modules.push({ prefix: `${prefix}module.${name}.`, module: get(call, "module") });
    }
  }
  return (address) => byAddress.get(address.slice(0, 1000).replace(/\["(?:[^"\\]|\\.)*"\]|\[\d+\]/g, ""));
}
