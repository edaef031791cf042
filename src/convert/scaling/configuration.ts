// The scaling in a module's own files. A second scope evaluates it, in which fleets and policies have placeholder ids.
import { groupBy } from "../../lib/collections.ts";
import type { Draft, Job } from "../draft.ts";
import { HardFault, problemAt, problemOf, varFlag } from "../fault.ts";
import { evaluate, type Scope } from "../hcl/evaluate.ts";
import { attributeOf, type Block } from "../hcl/syntax.ts";
import { type Key, Unknown, type Value } from "../hcl/value.ts";
import { blameDefaults } from "../left-out.ts";
import { copiesOf, countOf, onlyKey, readBlock, withoutKeys, withoutMeta } from "../terraform/blocks.ts";
import type { Module } from "../terraform/module.ts";
import { defaultsOf, referencesOf } from "../terraform/references.ts";
import { FLEET_TYPE } from "../terraform/resource.ts";
import { moduleScope } from "../terraform/scope.ts";
import { get, plainOf, textOf } from "../tree.ts";
import type { Place, Problem } from "../types.ts";
import { attachScaling } from "./attach.ts";
import { type Part, Placeholders, type Properties, type SpotRequest, UNKNOWN_ACTION } from "./parts.ts";
import { ACTION_LISTS, CHOSEN, IMMATERIAL, PART_KINDS, readAttributes } from "./terraform.ts";

export interface WrittenRequest {
  /** Without the key. */
  address: string;
  key: string | undefined;
  draft: Draft;
}

const REFERRERS = new Set(["resource", "data", "output", "module", "check"]);

export function keyed(address: string, key: string | undefined): string {
  return key === undefined ? address : `${address}[${/^\d+$/.test(key) ? key : JSON.stringify(key)}]`;
}

/** Fleets and their scaling resources can be referred to, by what their own text says of them. */
function linkedScope(module: Module, job: Job, placeholders: Placeholders): Scope {
  const copy = (block: Block, address: string, inner: Scope, place: Place): Unknown => {
    const [type = ""] = block.labels;
    const unknown = (name: string): Problem[] => [
      problemAt(place, `${name} is known only when Terraform runs. Supply it with ${varFlag(name)}`),
    ];
    const attribute = (key: Key): Value => {
      // A splat makes a list of one.
      if (key === "*") return new Unknown(unknown(address), (next) => [attribute(next)]);
      if (key === (type === FLEET_TYPE ? "id" : "arn")) return placeholders.for(address);
      const written = attributeOf(
        block,
        key === "id" && PART_KINDS.get(type) === "target" ? "resource_id" : String(key),
      );
      return (
        job.vars.get(`${address}.${key}`) ??
        (written ? evaluate(written, inner) : new Unknown(unknown(`${address}.${key}`)))
      );
    };
    return new Unknown(unknown(address), attribute);
  };
  const scope: Scope = moduleScope(module, job.vars, (type, name, place) => {
    const block = type === FLEET_TYPE || PART_KINDS.has(type) ? module.find(`${type}.${name}`) : undefined;
    if (!block) return undefined;
    const problems: Problem[] = [];
    const copies = copiesOf(block, scope, problems).map(
      ([key, inner]) => [key ?? "", copy(block, keyed(`${type}.${name}`, key), inner, place)] as const,
    );
    if (problems.length > 0) return new Unknown(problems);
    if (attributeOf(block, "for_each")) return new Map(copies);
    return attributeOf(block, "count") ? copies.map(([, each]) => each) : copies[0]?.[1];
  });
  return scope;
}

/** Member by member, since a topic that only a deployment knows often stands beside the policy. */
function readActions(block: Block, scope: Scope): Properties {
  const lists = ACTION_LISTS.map((list) => {
    const written = attributeOf(block, list);
    const actions: unknown[] = [written ? evaluate(written, scope) : null];
    return [list, actions.flat(2).flatMap((action) => (action instanceof Unknown ? UNKNOWN_ACTION : (action ?? [])))];
  });
  return Object.fromEntries(lists);
}

function inWords({ path, message }: Problem): string {
  return path ? `${path}: ${message}` : message;
}

function readParts(
  whole: Part,
  block: Block,
  scope: Scope,
  placeholders: Placeholders,
  defaults: () => string[],
): Part[] {
  const { kind } = whole;
  const problems: Problem[] = [];
  try {
    const own = withoutKeys(withoutMeta(block), new Set([...IMMATERIAL, ...ACTION_LISTS]));
    const keys = [...block.attributes.keys(), ...block.blocks.map(({ type }) => type)];
    const omitted = [...CHOSEN, "lifecycle", "provisioner"].filter((key) => keys.includes(key));
    const parts = copiesOf(block, scope, problems).map(([key, inner]): Part => {
      const [address, unread]: [string, Problem[]] = [keyed(whole.address, key), []];
      const attributes = {
        ...(plainOf(readBlock(own, inner, [], unread)) as Properties),
        ...readActions(block, inner),
      };
      return {
        ...whole,
        ...readAttributes(kind, attributes),
        address,
        omitted,
        unread: unread.filter(({ path }) => path !== "name").map(inWords),
        arn: kind === "policy" ? placeholders.for(address) : undefined,
      };
    });
    if (parts.length > 0) return parts;
    if (problems.length === 0)
      return [{ ...whole, kind: "other", skipped: `its count or for_each is empty.${blameDefaults(defaults())}` }];
  } catch (error) {
    if (error instanceof HardFault && scope.budget.exhausted) throw error;
    problems.push(problemOf(error, block));
  }
  return [{ ...whole, unread: problems.map(inWords) }];
}

/** Of scaling that reaches no fleet here, nothing is evaluated but whether it is for some other Spot Fleet. */
function readUnrelated(whole: Part, block: Block, scope: Scope): Part {
  const read = readBlock(onlyKey(block, "service_namespace"), scope, [], []);
  return { ...whole, properties: { ServiceNamespace: textOf(get(read, "service_namespace")) } };
}

/** Scaling counts wherever in the module it is written, also in a file that was not named. */
export function readWrittenScaling(module: Module, written: WrittenRequest[], job: Job): void {
  const placeholders = new Placeholders();
  const scope = linkedScope(module, job, placeholders);
  const requests = written.map(
    ({ address, key, draft }): SpotRequest => ({ id: placeholders.for(keyed(address, key)), address, draft }),
  );
  const copies = groupBy(requests, ({ address }) => address);
  const reach = referencesOf(module, (type) => PART_KINDS.has(type));
  const defaultsIn = defaultsOf(module, job.vars);
  const parts = module.all().flatMap(([address, block]): Part[] => {
    if (!REFERRERS.has(block.type) || copies.has(address)) return [];
    const kind = (block.type === "resource" && PART_KINDS.get(block.labels[0] ?? "")) || "other";
    const references = [...reach(block)];
    const mentions = references.flatMap((reference) => copies.get(reference) ?? []).map(({ id }) => id);
    module.budget.spend(mentions.length);
    const whole: Part = { kind, address, place: block, properties: {}, unread: [], mentions };
    if (kind === "other") return [whole];
    if (mentions.length > 0) return readParts(whole, block, scope, placeholders, () => defaultsIn(countOf(block)));
    const isForUnnamedFleet = references.some((reference) => reference.startsWith(`${FLEET_TYPE}.`));
    return kind === "alarm" || isForUnnamedFleet ? [] : [readUnrelated(whole, block, scope)];
  });
  attachScaling(requests, parts, job);
}
