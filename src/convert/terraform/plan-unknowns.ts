// A plan marks a field "known after apply" both when it refers to something not yet made and when it is merely unset
// and AWS may fill it in. Only the plan's copy of the configuration tells the two apart.
import { groupBy } from "../../lib/collections.ts";
import type { Draft } from "../draft.ts";
import { problemAt, varFlag } from "../fault.ts";
import { constantScope, evaluate } from "../hcl/evaluate.ts";
import { parseExpressionText } from "../hcl/parse.ts";
import type { Budget } from "../limits.ts";
import { moduleOf, referencesIn } from "../scaling/links.ts";
import { formatPath, get, itemsOf, membersOf, type Path, type Tree, textOf, treeAt, treeOfValue } from "../tree.ts";
import type { Place, Problem } from "../types.ts";
import type { Vars } from "../vars.ts";
import { OUTPUTS } from "./recorded.ts";

interface Plan {
  kind: Draft["kind"];
  address: string;
  expressions: Tree | undefined;
  /** True if nothing else in the plan is unknown, so no reference can be. */
  settled: boolean;
  vars: Vars;
  budget: Budget;
}

/** A plan drops the known members of these along with the unknown one, so one reference cannot stand for them. */
const COLLECTIONS = /^(tags|volume_tags|load_balancers|.*_ids|.*_arns|.*_types|.*_device)$/;
const NEVER_WRITTEN = new Set([...OUTPUTS, "tags_all", "volume_id"]);
/** What AWS may fill in for a fleet's launch specification and its disks. */
const OPTIONAL = new Set(
  `availability_zone ebs_block_device ephemeral_block_device key_name placement_group root_block_device subnet_id
  vpc_security_group_ids encrypted iops kms_key_id snapshot_id throughput volume_size volume_type load_balancers
  target_group_arns`.split(/\s+/),
);

/** Fills `attributes` from `--var`, and returns a problem for each unknown value that the configuration needs. */
export function fillUnknowns(attributes: Tree, unknown: Tree | undefined, plan: Plan): Problem[] {
  const problems: Problem[] = [];
  const hidden: Path[] = [];
  /** For each field, what each of its unknown occurrences refers to. */
  const origins = new Map<string, Set<string>>();
  const missing: { problem(flag: string): Problem; exact: string; everywhere: string; scoped?: string }[] = [];

  /** `written` holds the blocks this one may have come from, or is undefined if the plan does not show them. */
  function walk(block: Tree, marks: Tree | undefined, written: Tree[] | undefined, path: Path): void {
    for (const [key, mark] of membersOf(marks)) {
      plan.budget.spend(10 + (written?.length ?? 0));
      const inner = get(block, key);
      if (NEVER_WRITTEN.has(key) && !(key === "id" && path.length > 0)) continue;
      const partly = [...itemsOf(mark), ...membersOf(mark).values()].some(({ value }) => value === true);
      if (mark.value === true || partly) field(block, key, written, path);
      else if (inner?.value instanceof Map)
        walk(
          inner,
          mark,
          written?.flatMap((source) => get(source, key) ?? []),
          [...path, key],
        );
      else {
        const items = itemsOf(inner);
        const sources = written?.flatMap((source) => itemsOf(get(source, key)));
        // A dynamic block leaves no trace in the configuration.
        const shown = sources && sources.length >= items.length ? sources : undefined;
        for (const [at, item] of items.entries()) {
          plan.budget.spend(shown?.length ?? 0);
          walk(
            item,
            get(mark, at),
            shown?.filter((source) => agrees(source, item)),
            [...path, key, at],
          );
        }
      }
    }
  }

  function field(block: Tree, key: string, written: Tree[] | undefined, parent: Path): void {
    const path = [...parent, key];
    const everywhere = `${plan.address}.${path.filter((step) => typeof step === "string").join(".")}`;
    const exact = `${plan.address}.${formatPath(path)}`;
    const sources = written?.map((source) => get(source, key));
    const references = new Set(sources?.map(soleReference));
    const [reference] = references.size === 1 && !COLLECTIONS.test(key) ? references : [];
    const scoped = reference && moduleOf(plan.address) + reference;
    const known = origins.get(everywhere) ?? new Set<string>();
    for (const origin of sources?.length ? sources.map((each) => referencesIn(each).join()) : [exact])
      known.add(origin);
    origins.set(everywhere, known);
    const given = [exact, everywhere, ...(scoped ? [scoped] : [])]
      .map((name) => plan.vars.get(name, block))
      .find((text) => text !== undefined);
    if (given !== undefined) {
      membersOf(block).set(key, givenTree(given, exact, block, plan.budget));
      return;
    }
    const optional =
      (plan.kind === "instance" || OPTIONAL.has(key)) && !path.includes("overrides") && !get(block, key)?.value;
    if (optional && plan.settled) return;
    if (optional && sources?.length && sources.every((source) => !source || get(source, "constant_value"))) return;
    if (optional && !sources?.length) {
      if (!key.endsWith("_block_device")) hidden.push(path);
      return;
    }
    const shape = COLLECTIONS.test(key)
      ? ` (the whole list or map, such as ["a","b"])`
      : scoped
        ? " (it becomes the whole field)"
        : "";
    const problem = (flag: string): Problem => {
      const message = `This is known only after apply. Apply the plan first, or supply it with ${varFlag(flag)}${shape}`;
      return problemAt(block, message, formatPath(path));
    };
    missing.push({ problem, exact, everywhere, scoped });
  }

  walk(attributes, unknown, plan.expressions && [plan.expressions], []);
  const counts = groupBy(missing, ({ everywhere }) => everywhere);
  for (const { problem, exact, everywhere, scoped } of missing) {
    const isRepeated = origins.get(everywhere)?.size === 1 && counts.get(everywhere)?.length !== 1;
    problems.push(problem(scoped ?? (isRepeated ? everywhere : exact)));
  }
  if (hidden.length > 0) {
    const fields = [...new Set(hidden.map((path) => path.filter((step) => typeof step === "string").join(".")))];
    if (plan.vars.get(`${plan.address}.unknown`) !== "unset") {
      const message = `The plan does not show whether these are unset or known only after apply: ${fields.join(", ")}. Supply any that are set with ${varFlag(`${plan.address}.${fields[0]}`)} and confirm the rest with --var '${plan.address}.unknown=unset', or convert the .tf files.`;
      problems.push(problemAt(attributes, message));
    }
  }
  return problems;
}

/** Sets are reordered in a plan, so a block is matched to its source by the constants they share. */
function agrees(source: Tree, block: Tree): boolean {
  return [...membersOf(source)].every(([key, expression]) => {
    const [constant, planned] = [textOf(get(expression, "constant_value")), textOf(get(block, key))];
    if (key === "user_data" || constant === undefined || planned === undefined) return true;
    return constant === planned || Number(constant) === Number(planned);
  });
}

/** A plan lists a reference together with each of its prefixes. */
function soleReference(expression: Tree | undefined): string | undefined {
  const [first, ...rest] = itemsOf(get(expression, "references")).map((reference) => textOf(reference) ?? "");
  return first && !/^(each|count)\./.test(first) && rest.every((prefix) => first.startsWith(prefix))
    ? first
    : undefined;
}

export function givenTree(text: string, name: string, place: Place, budget: Budget): Tree {
  if (!/^\s*[[{]/.test(text)) return treeAt(place, text);
  const scope = constantScope(budget, `The --var value for ${name} cannot be read.`);
  return treeOfValue(evaluate(parseExpressionText(text, place), scope), place);
}
