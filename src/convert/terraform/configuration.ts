import { type Draft, failedDraft, type Job, noteAt, skip } from "../draft.ts";
import { Fault, HardFault, problemOf } from "../fault.ts";
import { evaluate, type Scope, withNames } from "../hcl/evaluate.ts";
import { attributeOf, type Block, blockAsObject, blocksOf, type Expression, referenceText } from "../hcl/syntax.ts";
import { asInteger, asString, entriesOf, isSet, measure, Unknown, unknownWithin, type Value } from "../hcl/value.ts";
import { MAX_RESOURCES } from "../limits.ts";
import { formatPath, itemsOf, membersOf, type Path, type Tree, treeAt, treeOfValue } from "../tree.ts";
import type { Note, Problem } from "../types.ts";
import type { Module } from "./module.ts";
import { draftFromTerraform, KINDS } from "./resource.ts";
import { moduleScope } from "./scope.ts";

const META = new Set(["count", "for_each", "provider", "depends_on", "lifecycle", "provisioner", "connection"]);
const MAPS = new Set(["tags", "tags_all", "volume_tags"]);

export function readConfiguration(module: Module, job: Job): void {
  const scope = moduleScope(module, job.vars);
  for (const [address, block] of module.wanted()) {
    if (block.type === "variable") job.vars.get(block.labels[0] ?? "");
    if (block.type === "module") {
      job.notes.push(
        noteAt(
          block,
          `${address} was not read. If it holds a fleet, convert its directory or the output of "terraform show -json".`,
        ),
      );
    }
    const [type = "", name = ""] = block.labels;
    const kind = block.type === "resource" ? KINDS.get(type) : undefined;
    if (!kind) continue;
    const problems: Problem[] = [];
    try {
      module.find(address);
      const copies = copiesOf(block, scope, problems);
      if (copies.length === 0 && problems.length === 0) {
        skip(job, block, `${address}: its count or for_each is empty.`);
      }
      for (const [key, inner] of copies) {
        if (job.drafts.length > MAX_RESOURCES) return;
        job.drafts.push(readResource(kind, key === undefined ? name : `${name}-${key}`, block, module, inner));
      }
    } catch (error) {
      problems.push(problemOf(error, block));
    }
    if (problems.length > 0) job.drafts.push(failedDraft(kind, name, block, problems));
    if (scope.budget.exhausted) return;
  }
}

function report(unknown: Unknown, path: Path, problems: Problem[]): void {
  for (const cause of unknown.causes) problems.push({ ...cause, path: formatPath(path) });
}

/** The elements of a `for_each`. Their values may be unknown, but not how many there are. */
function elementsOf(expression: Expression, scope: Scope, path: Path, problems: Problem[]): [Value, Value][] {
  const collection = evaluate(expression, scope);
  const unknown = collection instanceof Unknown || isSet(collection) ? unknownWithin(collection) : undefined;
  if (unknown) report(unknown, path, problems);
  else if (collection === null || typeof collection !== "object")
    throw new Fault("for_each needs a map, a set or a list.", expression);
  return unknown ? [] : entriesOf(collection);
}

function withElement(scope: Scope, name: string, [key, value]: [Value, Value]): Scope {
  return withNames(scope, new Map([[name, new Map(Object.entries({ key, value }))]]));
}

function copiesOf(block: Block, scope: Scope, problems: Problem[]): [string | undefined, Scope][] {
  const [count, forEach] = [attributeOf(block, "count"), attributeOf(block, "for_each")];
  if (count && forEach) throw new Fault("A resource takes count or for_each, not both.", forEach);
  const checkCount = (copies: number): void => {
    if (copies < 0 || copies > MAX_RESOURCES)
      throw new Fault(`A resource can have 0 to ${MAX_RESOURCES} copies.`, count ?? forEach);
  };
  if (forEach) {
    const elements = elementsOf(forEach, scope, ["for_each"], problems);
    checkCount(elements.length);
    return elements.map((element) => [asString(element[0]), withElement(scope, "each", element)]);
  }
  if (!count) return [[undefined, scope]];
  const value = evaluate(count, scope);
  if (value instanceof Unknown) {
    report(value, ["count"], problems);
    return [];
  }
  // Terraform 0.11 counted a boolean as 1 or 0.
  const length = typeof value === "boolean" ? Number(value) : asInteger(value);
  checkCount(length);
  return Array.from({ length }, (_, index) => [
    String(index),
    withNames(scope, new Map([["count", new Map([["index", index]])]])),
  ]);
}

function readResource(kind: Draft["kind"], name: string, block: Block, module: Module, scope: Scope): Draft {
  const problems: Problem[] = [];
  const own: Block = {
    ...block,
    attributes: new Map([...block.attributes].filter(([key]) => !META.has(key))),
    blocks: block.blocks.filter(({ type }) => !META.has(type)),
  };
  const attributes = readBlock(own, scope, [], problems);

  const providerName = referenceText(attributeOf(block, "provider")) ?? "aws";
  const provider = module.find(`provider.${providerName}`);
  const defaults = provider && {
    ...provider,
    attributes: new Map(),
    blocks: provider.blocks.filter((inner) => [inner.type, inner.labels[0]].includes("default_tags")),
  };
  const defaultTags = itemsOf(membersOf(defaults && readBlock(defaults, scope, [], problems)).get("default_tags"));

  const notes: Note[] = blocksOf(block, "provisioner").map((provisioner) =>
    noteAt(provisioner, "Provisioners are not converted. Move what this one does into user data."),
  );
  if (!provider && providerName !== "aws") {
    notes.push(
      noteAt(block, `Provider ${providerName} is configured elsewhere. Add its default_tags, if any, to tags.`),
    );
  }
  const [lifecycle] = blocksOf(block, "lifecycle");
  for (const setting of ["prevent_destroy", "replace_triggered_by"]) {
    const expression = lifecycle && attributeOf(lifecycle, setting);
    if (expression && referenceText(expression) !== "false")
      notes.push(noteAt(expression, `${setting} has no equivalent, and is left out.`));
  }
  const ignored = lifecycle && attributeOf(lifecycle, "ignore_changes");
  const ignoreChanges = (ignored?.type === "tuple" ? ignored.items : ignored ? [ignored] : []).map((item) =>
    treeAt(item, referenceText(item) ?? ""),
  );
  return draftFromTerraform({
    kind,
    name,
    attributes,
    problems,
    notes,
    ignoreChanges,
    defaultTags: membersOf(defaultTags[0]).get("tags"),
    written: true,
  });
}

function readBlock(block: Block, scope: Scope, path: Path, problems: Problem[]): Tree {
  const members = new Map<string, Tree>();
  const guarded = (key: string, work: () => void): void => {
    try {
      work();
    } catch (error) {
      if (error instanceof HardFault && scope.budget.exhausted) throw error;
      scope.budget.spend(1000);
      problems.push(problemOf(error, block, formatPath([...path, key])));
    }
  };
  const assign = (key: string, expression: Expression): void =>
    guarded(key, () => {
      const value = evaluate(expression, scope);
      scope.budget.spend(20 + measure(value).size / 16);
      const unknown = unknownWithin(value);
      if (unknown) {
        scope.budget.spend(100 * unknown.causes.length);
        report(unknown, [...path, key], problems);
      } else members.set(key, treeOfValue(value, expression));
    });
  const append = (key: string, inner: Block, innerScope: Scope): void => {
    scope.budget.spend(100);
    const siblings = itemsOf(members.get(key));
    siblings.push(readBlock(inner, innerScope, [...path, key, siblings.length], problems));
    members.set(key, treeAt(siblings[0] ?? inner, siblings));
  };

  for (const [key, { value }] of block.attributes) assign(key, value);
  for (const inner of block.blocks) {
    const [label = "dynamic"] = inner.labels;
    if (MAPS.has(inner.type)) {
      // Terraform 0.11 merged repeated map blocks.
      const earlier = membersOf(members.get(inner.type));
      scope.budget.spend(earlier.size);
      assign(inner.type, blockAsObject(inner));
      members.set(inner.type, treeAt(inner, new Map([...earlier, ...membersOf(members.get(inner.type))])));
    } else if (inner.type !== "dynamic") append(inner.type, inner, scope);
    else {
      guarded(label, () => {
        const [forEach, [content]] = [attributeOf(inner, "for_each"), blocksOf(inner, "content")];
        if (!forEach || !content) throw new Fault("A dynamic block needs for_each and content.", inner);
        const iterator = referenceText(attributeOf(inner, "iterator")) ?? label;
        for (const element of elementsOf(forEach, scope, [...path, label], problems))
          append(label, content, withElement(scope, iterator, element));
      });
    }
  }
  return treeAt(block, members);
}
