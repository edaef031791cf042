import { type Draft, failedDraft, type Job, noteAt, skip } from "../draft.ts";
import { problemOf } from "../fault.ts";
import type { Scope } from "../hcl/evaluate.ts";
import { attributeOf, type Block, blocksOf, referenceText } from "../hcl/syntax.ts";
import { MAX_RESOURCES } from "../limits.ts";
import { readWrittenScaling, type WrittenRequest } from "../scaling/configuration.ts";
import { itemsOf, membersOf, treeAt } from "../tree.ts";
import type { Note, Problem } from "../types.ts";
import { copiesOf, readBlock, withoutMeta } from "./blocks.ts";
import type { Module } from "./module.ts";
import { draftFromTerraform, KINDS } from "./resource.ts";
import { moduleScope } from "./scope.ts";

export function readConfiguration(module: Module, job: Job): void {
  const scope = moduleScope(module, job.vars);
  const requests: WrittenRequest[] = [];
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
        const draft = readResource(kind, key === undefined ? name : `${name}-${key}`, block, module, inner);
        job.drafts.push(draft);
        requests.push({ address, key, draft });
      }
    } catch (error) {
      problems.push(problemOf(error, block));
    }
    if (problems.length > 0) job.drafts.push(failedDraft(kind, name, block, problems));
    if (scope.budget.exhausted) return;
  }
  readWrittenScaling(module, requests, job);
}

function readResource(kind: Draft["kind"], name: string, block: Block, module: Module, scope: Scope): Draft {
  const problems: Problem[] = [];
  const attributes = readBlock(withoutMeta(block), scope, [], problems);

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
