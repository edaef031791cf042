// A spec's fields have Terraform's names, so most blocks are written just as the attribute table has them.
import { nestedTable, same, type Table } from "../spec/index.ts";
import type { Fields } from "../spec/table.ts";
import { Block, type Body } from "./hcl.ts";

/** The fields that do not have their default, and that `keeps` lets through. */
export function bodyOf(
  table: Table,
  fields: Fields,
  keeps: (path: string) => boolean = () => true,
  prefix: string = "",
): Body {
  const entries = table.entries.flatMap(([name, attribute]): [string, unknown][] => {
    const [value, nested] = [fields[name], nestedTable(attribute)];
    if (value === undefined || same(value, attribute.default)) return [];
    if (!nested) return keeps(prefix + name) ? [[name, value]] : [];
    const bodies = [value].flat().map((member) => bodyOf(nested, member as Fields, keeps, `${prefix}${name}.`));
    const isLeftOut = !keeps(prefix + name) && bodies.every((body) => Object.keys(body).length === 0);
    return isLeftOut ? [] : [[name, bodies.map((body) => new Block(body))]];
  });
  return Object.fromEntries(entries);
}

/** Rewrites each of the blocks that `bodyOf` gave for one name. */
export function eachBlock(blocks: unknown, rewrite: (body: Body, index: number) => Body): Block[] {
  return ((blocks ?? []) as Block[]).map(({ body }, index) => new Block(rewrite(body, index)));
}

/** Plain nested fields as blocks, for those that hold no map. */
export function blocksOf(value: unknown): Block[] {
  const isNested = (inner: unknown): boolean => typeof inner === "object" && !Array.isArray(inner);
  return ([value ?? []].flat() as Fields[]).map((fields) => {
    const entries = Object.entries(fields).map(([name, inner]) => [name, isNested(inner) ? blocksOf(inner) : inner]);
    return new Block(Object.fromEntries(entries));
  });
}

const RENAMED: Readonly<Record<string, string>> = {
  StepAdjustments: "step_adjustment",
  EvaluateLowSampleCountPercentile: "evaluate_low_sample_count_percentiles",
  SecurityGroupIds: "vpc_security_group_ids",
  Groups: "security_groups",
  SecondaryPrivateIpAddressCount: "ipv4_address_count",
};

/** The provider's name for a member of one of AWS's requests. */
export function argumentFor(member: string): string {
  return RENAMED[member] ?? member.replace(/(?<=[a-z\d])[A-Z]/g, "_$&").toLowerCase();
}
