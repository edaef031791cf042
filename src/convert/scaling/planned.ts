// Fills in the ids and ARNs that a plan leaves unknown in a scaling resource.
import { varFlag } from "../fault.ts";
import type { Budget } from "../limits.ts";
import { givenTree } from "../terraform/plan-unknowns.ts";
import { formatPath, get, itemsOf, membersOf, type Path, type Tree, textOf, treeAt, treeOfValue } from "../tree.ts";
import type { Vars } from "../vars.ts";
import { type Links, type Referrer, referencesIn } from "./links.ts";
import { RESOURCE_PREFIX, type SpotRequest, UNKNOWN_ACTION } from "./parts.ts";
import { ACTION_LISTS, IMMATERIAL } from "./terraform.ts";

export interface Planned extends Referrer {
  attributes: Tree;
  /** A plan's marks on what is known only after apply, and its copy of the configuration. */
  unknown?: Tree;
  expressions?: Tree;
}

export interface Plan {
  /** The id for each request, and for each scalable target its fleet's. */
  ids: Links;
  policies: Links;
  /** The fleets that are yet to be made. */
  newFleets: SpotRequest[];
  vars: Vars;
  budget: Budget;
}

/** Unknown until AWS has filled them in, even if the configuration leaves them out. */
const FILLED_IN = new Set(["suspended_state", "evaluate_low_sample_count_percentiles"]);

interface Outcome {
  unread: string[];
  remarks: string[];
}

function* unknownPaths(marks: Tree | undefined, path: Path = []): Generator<Path> {
  if (marks?.value === true) yield path;
  for (const [key, inner] of [...membersOf(marks), ...itemsOf(marks).entries()])
    yield* unknownPaths(inner, [...path, key]);
}

function fillActions(resource: Planned, list: string, plan: Plan): void {
  const { attributes, expressions } = resource;
  const written = get(expressions, list);
  const hasOthers = referencesIn(written).some((each) => !/^(aws_appautoscaling_policy|count|each)\./.test(each));
  const known = itemsOf(get(attributes, list)).flatMap((item) => textOf(item) ?? []);
  const actions = [...known, ...plan.policies.from(resource, written), ...(hasOthers ? [UNKNOWN_ACTION] : [])];
  membersOf(attributes).set(list, treeOfValue([...new Set(actions)], attributes));
}

/** The fleet whose id the argument holds. A plan does not show what a local or a module's variable refers to. */
function fleetIn(resource: Planned, argument: string, plan: Plan, { remarks }: Outcome): string | undefined {
  const found = plan.ids.from(resource, get(resource.expressions, argument));
  const [only, another] = plan.newFleets;
  if (found.length > 0 || !only || another) return found.length === 1 ? found[0] : undefined;
  remarks.push(
    `The plan does not show which fleet ${resource.address} is for. It is taken to be ${only.address}, the only new one.`,
  );
  return only.id;
}

/** The value at `path`, if that is a place for a fleet's id. */
function linked(resource: Planned, path: Path, plan: Plan, outcome: Outcome): Tree | undefined {
  const { attributes, address } = resource;
  const [last, parent] = [path.at(-1), get(attributes, ...path.slice(0, -1))];
  const beside = (key: string): string | undefined => textOf(get(parent, key));
  const isResource = last === "resource_id" && beside("service_namespace") === "ec2";
  const isDimension = last === "FleetRequestId" || (last === "value" && beside("name") === "FleetRequestId");
  const isMap =
    last === "dimensions" && beside("namespace") === "AWS/EC2Spot" && !String(path[0]).endsWith("_configuration");
  const id = isResource || isDimension || isMap ? fleetIn(resource, String(path[0]), plan, outcome) : undefined;
  if (id === undefined) return undefined;
  if (!isMap) return treeAt(attributes, isResource ? RESOURCE_PREFIX + id : id);
  outcome.remarks.push(
    `The plan hides the dimensions of ${address}, and they are taken to be FleetRequestId alone. If there are more, add them, or convert the .tf files.`,
  );
  return treeOfValue(new Map([["FleetRequestId", id]]), attributes);
}

/** Changes `resource.attributes`. What neither the references nor `--var` settle is `unread`. */
export function fillUnknowns(resource: Planned, plan: Plan): Outcome {
  const { address, attributes, unknown, expressions } = resource;
  const outcome: Outcome = { unread: [], remarks: [] };
  for (const path of unknownPaths(unknown)) {
    plan.budget.spend(10);
    const top = String(path[0]);
    const isUnset = FILLED_IN.has(top) && !get(expressions, top);
    if (IMMATERIAL.has(top) || top === "name" || isUnset) continue;
    if (ACTION_LISTS.includes(top)) {
      fillActions(resource, top, plan);
      continue;
    }
    const name = `${address}.${formatPath(path)}`;
    const given = top === "resource_id" ? undefined : plan.vars.get(name);
    const value =
      given === undefined ? linked(resource, path, plan, outcome) : givenTree(given, name, attributes, plan.budget);
    const parent = get(attributes, ...path.slice(0, -1));
    if (value && parent?.value instanceof Map) parent.value.set(String(path.at(-1)), value);
    else if (top === "resource_id")
      outcome.unread.push("The plan does not show which fleet this is for. Convert the .tf files");
    else outcome.unread.push(`${formatPath(path)} is known only after apply. Supply it with ${varFlag(name)}`);
  }
  return outcome;
}
