// The scaling in a CloudFormation template, evaluated with placeholders for what `Ref` gives in a deployed stack.
import type { Draft, Job } from "../draft.ts";
import { problemOf } from "../fault.ts";
import { Faults, Intrinsics, referencesIn } from "../intrinsics.ts";
import { Budget } from "../limits.ts";
import { get, itemsOf, membersOf, plainOf, type Tree, textOf, treeAt } from "../tree.ts";
import { attachScaling } from "./attach.ts";
import { type Part, Placeholders, UNKNOWN_ACTION } from "./parts.ts";

const KINDS = new Map<string | undefined, Part["kind"]>([
  ["AWS::ApplicationAutoScaling::ScalableTarget", "target"],
  ["AWS::ApplicationAutoScaling::ScalingPolicy", "policy"],
  ["AWS::CloudWatch::Alarm", "alarm"],
]);
const IMMATERIAL = new Set(["AlarmName", "AlarmDescription", "RoleARN", "Tags"]);
const ACTION_LISTS = new Set(["AlarmActions", "OKActions", "InsufficientDataActions"]);

/** What `work` gives, or undefined with its reasons added to `unread`. */
function attempt<T>(work: () => T, place: Tree, unread: string[]): T | undefined {
  try {
    return work();
  } catch (error) {
    unread.push(
      ...(error instanceof Faults ? error.problems : [problemOf(error, place)]).map(({ message }) => message),
    );
    return undefined;
  }
}

function readPart(whole: Part, resource: Tree, intrinsics: Intrinsics): Part {
  const unread: string[] = [];
  const condition = get(resource, "Condition");
  if (condition && attempt(() => intrinsics.condition(condition), condition, unread) === false)
    return { ...whole, kind: "other", skipped: intrinsics.whyFalse(condition) };
  const plain = (tree: Tree): unknown => plainOf(intrinsics.resolve(tree) ?? treeAt(tree, null));
  const written = membersOf(get(resource, "Properties"));
  const entries = [...written].flatMap(([key, tree]): [string, unknown][] => {
    if (IMMATERIAL.has(key)) return [];
    // Neither a name nor a topic that only a deployment knows is a reason to leave the scaling out.
    if (key === "PolicyName") return [[key, attempt(() => plain(tree), tree, [])]];
    if (!ACTION_LISTS.has(key)) return [[key, attempt(() => plain(tree), tree, unread)]];
    const actions = Array.isArray(tree.value) ? itemsOf(tree) : [tree];
    return [[key, actions.flatMap((action) => attempt(() => plain(action) ?? [], action, []) ?? UNKNOWN_ACTION)]];
  });
  return {
    ...whole,
    properties: Object.fromEntries(entries),
    unread,
    omitted: [...IMMATERIAL].filter((key) => written.has(key)),
  };
}

/** `drafts` has the template's fleets by their logical ids. */
export function readTemplateScaling(template: Tree, drafts: Map<string, Draft>, job: Job): void {
  const [placeholders, budget] = [new Placeholders(), new Budget()];
  const resources = membersOf(get(template, "Resources"));
  const typeOf = (id: string): string | undefined => textOf(get(resources.get(id), "Type"));
  const intrinsics = new Intrinsics(template, job.vars, (name, place) => {
    const id = name.replace(/\.(Id|Arn)$/, "");
    const kind = KINDS.get(typeOf(id));
    if (kind === "target") return get(resources.get(id), "Properties", "ResourceId");
    return kind === "policy" || typeOf(id) === "AWS::EC2::SpotFleet" ? treeAt(place, placeholders.for(id)) : undefined;
  });

  const direct = new Map(
    [...resources].filter(([id]) => KINDS.has(typeOf(id))).map(([id, tree]) => [id, referencesIn(tree)]),
  );
  const mentionsOf = (tree: Tree): string[] => {
    const found = new Set(referencesIn(tree));
    for (const id of found) {
      budget.spend(1 + (direct.get(id)?.length ?? 0));
      for (const next of direct.get(id) ?? []) found.add(next);
    }
    return [...found].filter((id) => drafts.has(id)).map((id) => placeholders.for(id));
  };
  const outputs = [...membersOf(get(template, "Outputs"))].map(([id, tree]) => [`The output ${id}`, tree] as const);
  const others = [...resources].filter(([id]) => !drafts.has(id));
  const parts = [...others, ...outputs].map(([address, tree]): Part => {
    const kind = KINDS.get(typeOf(address)) ?? "other";
    const arn = kind === "policy" ? placeholders.for(address) : undefined;
    const whole: Part = { kind, address, place: tree, properties: {}, unread: [], mentions: mentionsOf(tree), arn };
    if (kind === "other" || (kind === "alarm" && whole.mentions.length === 0)) return whole;
    return readPart(whole, tree, intrinsics);
  });
  attachScaling(
    [...drafts].map(([address, draft]) => ({ id: placeholders.for(address), address, draft })),
    parts,
    job,
  );
}
