import { type Job, skip } from "../draft.ts";
import { problemAt } from "../fault.ts";
import { Budget, MAX_RESOURCES } from "../limits.ts";
import { get, itemsOf, nodesOf, type Tree, textOf, treeAt } from "../tree.ts";
import { fillUnknowns } from "./plan-unknowns.ts";
import { readRecorded } from "./recorded.ts";
import { KINDS } from "./resource.ts";
import { scriptFinder } from "./user-data-hash.ts";

/** Reads the output of `terraform show -json`, for a plan or a state. */
export function readShowOutput(document: Tree, job: Job): void {
  const errored = get(document, "errored");
  if (errored?.value === true)
    job.problems.push(problemAt(errored, "This plan failed, so it may lack fleets. Fix it and plan again."));
  const changes = new Map<string, Tree>();
  for (const change of itemsOf(get(document, "resource_changes"))) {
    if (!KINDS.has(textOf(get(change, "type")) ?? "") || get(change, "deposed")) continue;
    const address = textOf(get(change, "address")) ?? "";
    if (get(change, "change", "after")?.value === null) skip(job, change, `${address}: the plan removes it.`);
    else changes.set(address, change);
  }

  const planned = get(document, "planned_values") ?? get(document, "values");
  const resources = planned
    ? resourcesOf(get(planned, "root_module"))
    : [...changes].map(([address, change]) => ({ address, resource: change }));
  const find = scriptFinder(document);
  const budget = new Budget();
  const settled = itemsOf(get(document, "resource_changes")).every(
    (change) => KINDS.has(textOf(get(change, "type")) ?? "") || !hasUnknown(get(change, "change", "after_unknown")),
  );
  for (const { address, resource } of resources) {
    const kind = KINDS.get(textOf(get(resource, "type")) ?? "");
    if (!kind || textOf(get(resource, "mode")) === "data") continue;
    if (get(resource, "deposed_key")) {
      skip(job, resource, `a deposed copy of ${address}. It may still be running.`);
      continue;
    }
    if (job.drafts.length > MAX_RESOURCES) return;
    const change = get(changes.get(address), "change");
    const attributes = get(resource, "values") ?? get(change, "after") ?? treeAt(resource, new Map());
    const plan = { kind, address, settled, vars: job.vars, budget, expressions: expressionsOf(document, address) };
    readRecorded(
      { kind, address, attributes, problems: fillUnknowns(attributes, get(change, "after_unknown"), plan) },
      find,
      job,
    );
  }
}

function hasUnknown(marks: Tree | undefined): boolean {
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

function expressionsOf(document: Tree, address: string): Tree | undefined {
  const steps = address
    .slice(0, 1000)
    .replace(/\["(?:[^"\\]|\\.)*"\]|\[\d+\]/g, "")
    .split(".");
  let module = get(document, "configuration", "root_module");
  while (steps[0] === "module") module = get(module, "module_calls", steps.splice(0, 2)[1] ?? "", "module");
  const resource = itemsOf(get(module, "resources")).find(
    (candidate) => textOf(get(candidate, "address")) === steps.join("."),
  );
  return get(resource, "expressions");
}
