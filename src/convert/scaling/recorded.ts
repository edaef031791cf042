// The scaling in a state or a plan. What exists is linked by its id, and what is only planned by its references.
import type { Draft, Job } from "../draft.ts";
import { problemOf } from "../fault.ts";
import { Budget } from "../limits.ts";
import { get, isEmpty, membersOf, nodesOf, plainOf, type Tree, textOf, treeAt } from "../tree.ts";
import { attachScaling } from "./attach.ts";
import { Links, moduleOf } from "./links.ts";
import { type Part, Placeholders, RESOURCE_PREFIX, type SpotRequest } from "./parts.ts";
import { fillUnknowns, type Plan, type Planned } from "./planned.ts";
import { CHOSEN, IMMATERIAL, PART_KINDS, readAttributes } from "./terraform.ts";

export interface RecordedRequest {
  address: string;
  /** The request's own, then its instance's. Empty for one that a plan is yet to make. */
  ids: string[];
  draft: Draft;
}

/** Any other resource, or an output. */
export interface Neighbour extends Planned {
  type: string;
}

/** Each kind refers to those before it. */
const ORDER: Part["kind"][] = ["target", "policy", "action", "alarm", "other"];
const EC2_ID = /sfr-[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|\b(?:sfr|sir|i)-[0-9a-z]+/g;
const REWRITTEN_BOUNDS =
  "Scheduled actions rewrite the bounds that a state records. Check autoscaling's min_capacity and max_capacity.";

/** `expressions` is the configuration's `outputs`, in a plan. */
export function outputsOf(values: Tree | undefined, expressions?: Tree): Neighbour[] {
  return [...membersOf(values)].map(([name, attributes]) => ({
    type: "output",
    address: `output.${name}`,
    attributes,
    expressions: get(expressions, name),
  }));
}

function kindOf({ type }: Neighbour): Part["kind"] {
  return PART_KINDS.get(type) ?? "other";
}

function readPart(whole: Part, neighbour: Neighbour, plan: Plan): Part {
  const { attributes } = neighbour;
  try {
    const { unread, remarks } = fillUnknowns(neighbour, plan);
    const own = treeAt(attributes, new Map([...membersOf(attributes)].filter(([key]) => !IMMATERIAL.has(key))));
    const { properties, remarks: more = [] } = readAttributes(whole.kind, plainOf(own));
    if (whole.kind === "action" && get(attributes, "arn")) remarks.push(REWRITTEN_BOUNDS);
    // A state has the role that AWS chose.
    const omitted = CHOSEN.filter((key) => key !== "role_arn" && !isEmpty(get(attributes, key)));
    return { ...whole, properties, unread, omitted, remarks: [...remarks, ...more] };
  } catch (error) {
    if (plan.budget.exhausted) throw error;
    return { ...whole, unread: [problemOf(error, attributes).message] };
  }
}

/** The fleets that a scaler may be for, when nothing says. Leaving the capacity of each alone is the safe guess. */
function candidatesFor({ address }: Part, { newFleets, budget }: Plan): string[] {
  budget.spend(newFleets.length);
  const near = newFleets.filter((fleet) => moduleOf(fleet.address) === moduleOf(address));
  return (near.length > 0 ? near : newFleets).map(({ id }) => id);
}

export function readRecordedScaling(recorded: RecordedRequest[], neighbours: Neighbour[], job: Job): void {
  const [placeholders, budget] = [new Placeholders(), new Budget()];
  const requests = recorded.map(
    ({ address, ids: [id], draft }): SpotRequest => ({ address, id: id ?? placeholders.for(address), draft }),
  );
  const owners = new Map(recorded.flatMap(({ ids }) => ids.map((id) => [id, ids[0]])));
  const newFleets = requests.filter(({ id, draft }) => draft.kind === "fleet" && !owners.has(id));
  const plan: Plan = { ids: new Links(budget), policies: new Links(budget), newFleets, vars: job.vars, budget };
  for (const { address, id } of requests) plan.ids.add(address, id);

  const read = (neighbour: Neighbour): Part => {
    const { address, attributes, expressions } = neighbour;
    const kind = kindOf(neighbour);
    const ids = [...nodesOf(attributes)].flatMap((node) => textOf(node)?.match(EC2_ID) ?? []);
    const mentions = [...ids.flatMap((id) => owners.get(id) ?? []), ...plan.ids.from(neighbour, expressions)];
    const whole: Part = { kind, address, place: attributes, properties: {}, unread: [], mentions };
    if (kind === "other") return whole;
    const part = readPart(whole, neighbour, plan);
    const { ResourceId: resource, ServiceNamespace: namespace } = part.properties;
    if (kind === "target" && typeof resource === "string") plan.ids.add(address, resource.replace(RESOURCE_PREFIX, ""));
    if (kind === "policy") {
      part.arn = textOf(get(attributes, "arn")) || placeholders.for(address);
      plan.policies.add(address, part.arn);
    }
    if (namespace === "ec2" && resource === undefined && mentions.length === 0)
      part.mentions = candidatesFor(part, plan);
    return part;
  };
  const parts = ORDER.flatMap((kind) => neighbours.filter((each) => kindOf(each) === kind).map(read));
  attachScaling(requests, parts, job);
}
