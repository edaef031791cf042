import { type Draft, failedDraft, type Job, noteAt, skip } from "../draft.ts";
import { problemOf } from "../fault.ts";
import type { Scope } from "../hcl/evaluate.ts";
import { attributeOf, type Block, blocksOf, referenceText } from "../hcl/syntax.ts";
import { blameDefaults, type LeftOut, leftOutNotes } from "../left-out.ts";
import { MAX_RESOURCES } from "../limits.ts";
import { keyed, readWrittenScaling, type WrittenRequest } from "../scaling/configuration.ts";
import { get, itemsOf, membersOf, treeAt } from "../tree.ts";
import type { Note, Problem } from "../types.ts";
import { copiesOf, countOf, onlyKey, readBlock, withoutMeta } from "./blocks.ts";
import { asksForSpot, INSTANCE_TYPE, MARKET_OPTIONS } from "./market-options.ts";
import type { Module } from "./module.ts";
import { defaultsOf } from "./references.ts";
import { draftFromTerraform, KINDS } from "./resource.ts";
import { moduleScope } from "./scope.ts";

const GUARD = "prevent_destroy";
const VIA_PLAN =
  'If it holds a fleet, run "terraform plan -out plan" and convert what "terraform show -json plan" prints.';

/** What reading one module needs. */
interface Reading {
  module: Module;
  job: Job;
  defaultsIn: ReturnType<typeof defaultsOf>;
}

export function readConfiguration(module: Module, job: Job): void {
  const scope = moduleScope(module, job.vars);
  const reading = { module, job, defaultsIn: defaultsOf(module, job.vars) };
  const requests: WrittenRequest[] = [];
  for (const [address, block] of module.wanted()) {
    const [type = ""] = block.labels;
    if (block.type === "variable") job.vars.declare(type);
    if (block.type === "module") {
      job.unread++;
      job.notes.push(noteAt(block, `${address} was not read. ${VIA_PLAN}`));
    }
    if (block.type !== "resource") continue;
    if (type === "aws_ec2_fleet") skip(job, block, `${address}: it is an EC2 Fleet, not a Spot Fleet.`);
    const market = onlyKey(block, MARKET_OPTIONS);
    const mayBeSpot = type === INSTANCE_TYPE && market.attributes.size + market.blocks.length > 0;
    const kind = mayBeSpot ? "instance" : KINDS.get(type);
    if (kind) requests.push(...readCopies(kind, address, block, scope, reading));
    if (scope.budget.exhausted || job.drafts.length > MAX_RESOURCES) return;
  }
  readWrittenScaling(module, requests, job);
}

function readCopies(
  kind: Draft["kind"],
  address: string,
  block: Block,
  scope: Scope,
  reading: Reading,
): WrittenRequest[] {
  const { module, job, defaultsIn } = reading;
  const [type, name = ""] = block.labels;
  const problems: Problem[] = [];
  const requests: WrittenRequest[] = [];
  try {
    module.find(address);
    const copies = copiesOf(block, scope, problems);
    if (copies.length === 0 && problems.length === 0)
      skip(job, block, `${address}: its count or for_each is empty.${blameDefaults(defaultsIn(countOf(block)))}`);
    for (const [key, inner] of copies) {
      if (type === INSTANCE_TYPE && !isSpot(keyed(address, key), block, inner, reading, problems)) continue;
      const draft = readResource(kind, key === undefined ? name : `${name}-${key}`, block, reading, inner);
      job.drafts.push(draft);
      requests.push({ address, key, draft });
    }
  } catch (error) {
    problems.push(problemOf(error, block));
  }
  if (problems.length > 0) job.drafts.push(failedDraft(kind, name, block, problems));
  return requests;
}

/** Only the market options are evaluated, so that an On-Demand instance asks for no value. */
function isSpot(address: string, block: Block, scope: Scope, reading: Reading, problems: Problem[]): boolean {
  const market = onlyKey(block, MARKET_OPTIONS);
  const unread: Problem[] = [];
  if (asksForSpot(readBlock(market, scope, [], unread))) return true;
  for (const problem of unread) problems.push(problem);
  if (unread.length === 0)
    skip(reading.job, block, `${address}: it does not ask for Spot.${blameDefaults(reading.defaultsIn(market))}`);
  return false;
}

/** Terraform 0.11 let a plain value be set twice. */
function repeatNotes({ attributes, blocks }: Block): Note[] {
  const own = [...attributes].flatMap(([name, { replaces, ...place }]) =>
    replaces ? [noteAt(place, `${name} is also set at line ${replaces.line}. This later value counts.`)] : [],
  );
  return [...own, ...blocks.flatMap(repeatNotes)];
}

function readResource(kind: Draft["kind"], name: string, block: Block, reading: Reading, scope: Scope): Draft {
  const { module, defaultsIn } = reading;
  const problems: Problem[] = [];
  const leftOut: LeftOut[] = [];
  const attributes = readBlock(withoutMeta(block), scope, [], problems, (field, expression) =>
    leftOut.push({ file: expression.file, line: expression.line, field, defaults: defaultsIn(expression) }),
  );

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
  notes.push(...leftOutNotes(leftOut), ...repeatNotes(block).slice(0, MAX_RESOURCES));
  if (!provider && providerName !== "aws") {
    notes.push(
      noteAt(block, `Provider ${providerName} is configured elsewhere. Add its default_tags, if any, to tags.`),
    );
  }
  const [lifecycle] = blocksOf(block, "lifecycle");
  const triggers = lifecycle && attributeOf(lifecycle, "replace_triggered_by");
  if (triggers) notes.push(noteAt(triggers, "replace_triggered_by has no equivalent, and is left out."));
  const guard = lifecycle && get(readBlock(onlyKey(lifecycle, GUARD), scope, ["lifecycle"], problems), GUARD);
  if (guard) membersOf(attributes).set(GUARD, guard);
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
