import type { ResourceType, TagDescription } from "@aws-sdk/client-ec2";
import type { Input, Output } from "../api.ts";
import { Ec2Error, invalidValue, required } from "../errors.ts";
import { checkMetadataTagKeys } from "../metadata.ts";
import type { TaggedRow } from "../rows.ts";
import { wakeScaling } from "../scaling/wake.ts";
import type { Table } from "../table.ts";
import { checkTags, isReserved, mergeTags } from "../tags.ts";
import type { World } from "../world.ts";
import { type IdPrefix, refuseId } from "./ids.ts";
import { checkPageSize, compileFilters, type FilterTable, paginateList } from "./listing.ts";

interface Kind {
  prefix: IdPrefix;
  type: ResourceType;
  table: Table<TaggedRow>;
}

function kindsOf(world: World): Kind[] {
  const kind = <R extends TaggedRow>(prefix: IdPrefix, type: ResourceType, table: Table<R>): Kind => ({
    prefix,
    type,
    // Sound here, since only `tags` is ever written through it.
    table: table as unknown as Table<TaggedRow>,
  });
  return [
    kind("sfr", "spot-fleet-request", world.fleets),
    kind("sir", "spot-instances-request", world.spotRequests),
    kind("i", "instance", world.instances),
    kind("vol", "volume", world.volumes),
    kind("lt", "launch-template", world.templates),
  ];
}

/** Finds them all before any is changed: one unknown id fails the whole call. */
function findResources(world: World, ids: string[]): { table: Table<TaggedRow>; row: TaggedRow }[] {
  if (ids.length > 1000) throw invalidValue("At most 1000 resources can be tagged at once.");
  const kinds = kindsOf(world);
  return ids.map((id) => {
    const kind = kinds.find(({ prefix }) => id.startsWith(`${prefix}-`));
    if (!kind) throw new Ec2Error("InvalidID", `The ID '${id}' is not valid`);
    return { table: kind.table, row: world.writable(kind.table, id) ?? refuseId(kind.prefix, id) };
  });
}

/** A fleet's tags say whose load it shares, so the fleets that it leaves and joins are both affected. */
function retag(world: World, table: Table<TaggedRow>, row: TaggedRow, tags: TaggedRow["tags"]): void {
  wakeScaling(world, row.id);
  table.update(row, { tags });
  wakeScaling(world, row.id);
}

export function createTags(world: World, input: Input<"CreateTags">): Output<"CreateTags"> {
  const resources = findResources(world, required(input.Resources, "ResourceId"));
  const tags = required(input.Tags, "Tag");
  for (const { row } of resources) checkTags(tags, row.tags);
  for (const { machine } of world.instances.getAll(resources.map(({ row }) => row.id)))
    checkMetadataTagKeys(machine.metadataOptions, tags);
  for (const { table, row } of resources) retag(world, table, row, mergeTags(row.tags, tags));
  return {};
}

/** EC2 API reference, `DeleteTags`: a value given must match, and naming no tag deletes all of the user's. */
export function deleteTags(world: World, input: Input<"DeleteTags">): Output<"DeleteTags"> {
  const resources = findResources(world, required(input.Resources, "ResourceId"));
  checkTags(input.Tags?.filter(isReserved) ?? []);
  for (const { table, row } of resources) {
    const tags = row.tags.filter((tag) => {
      const named = input.Tags?.some(({ Key, Value = tag.Value }) => Key === tag.Key && Value === tag.Value);
      return isReserved(tag) || named === false;
    });
    if (tags.length < row.tags.length) retag(world, table, row, tags);
  }
  return {};
}

const FILTERS: FilterTable<TagDescription> = {
  key: (tag) => tag.Key,
  value: (tag) => tag.Value,
  "resource-id": (tag) => tag.ResourceId,
  "resource-type": (tag) => tag.ResourceType,
};

export function describeTags(world: World, input: Input<"DescribeTags">): Output<"DescribeTags"> {
  checkPageSize(input, 5, 1000);
  const accepts = compileFilters(input.Filters, FILTERS, ({ Key = "", Value = "" }) => [{ Key, Value }]);
  const named = input.Filters?.find(({ Name, Values }) => Name === "resource-id" && !/[*?]/.test(`${Values}`))?.Values;
  // Whole kinds are ruled out first: there are far more instances and volumes than fleets.
  const isAsked = compileFilters(
    input.Filters?.filter(({ Name }) => Name === "resource-type"),
    FILTERS,
  );
  const kinds = kindsOf(world).filter(
    ({ prefix, type }) =>
      isAsked({ ResourceType: type }) && (prefix !== "sfr" || world.behaviour.describeTagsFindsFleets),
  );
  const tags = kinds.flatMap(({ type: ResourceType, table }) =>
    (named ? table.getAll([...new Set(named)]) : table.all()).flatMap(
      ({ id: ResourceId }) => table.seen(ResourceId)?.tags.map((tag) => ({ ResourceId, ResourceType, ...tag })) ?? [],
    ),
  );
  const { items, NextToken } = paginateList(
    world,
    input,
    tags.filter(accepts),
    (tag) => `${tag.ResourceId} ${tag.Key}`,
  );
  return { Tags: items, NextToken };
}
