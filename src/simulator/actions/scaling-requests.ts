// What Application Auto Scaling's calls have in common: naming a target, and listing.
import { ServiceNamespace } from "@aws-sdk/client-application-auto-scaling";
import { Ec2Error } from "../errors.ts";
import { DIMENSION, NAMESPACE, RESOURCE_PREFIX } from "../scaling/names.ts";
import type { ScalableTargetRow } from "../scaling/rows.ts";
import type { Row, Table } from "../table.ts";
import type { World } from "../world.ts";
import { checkToken, type Page, type Paging, paginate } from "./listing.ts";

interface Address {
  ServiceNamespace?: string;
  ResourceId?: string;
  ScalableDimension?: string;
}

const MAX_NAMES = 50;

export function check(condition: unknown, message: string): asserts condition {
  if (!condition) throw new Ec2Error("ValidationException", message);
}

export function isCount(value: number | undefined): boolean {
  return value === undefined || (Number.isInteger(value) && value >= 0 && value < 2 ** 31);
}

export function checkBounds(min: number | undefined, max: number | undefined): void {
  check(isCount(min) && isCount(max), "Minimum and maximum capacity must be whole numbers, and not less than 0");
  check((min ?? 0) <= (max ?? Infinity), "Maximum capacity cannot be less than minimum capacity");
}

export function checkRoom(used: number, limit: number, what: string): void {
  if (used >= limit) throw new Ec2Error("LimitExceededException", `The limit of ${limit} ${what} is reached.`);
}

export function addressOf(ResourceId: string): {
  ServiceNamespace: typeof NAMESPACE;
  ResourceId: string;
  ScalableDimension: typeof DIMENSION;
} {
  return { ServiceNamespace: NAMESPACE, ResourceId, ScalableDimension: DIMENSION };
}

export function resourceIdOf({ ServiceNamespace, ResourceId, ScalableDimension }: Address): string {
  check(
    ServiceNamespace === NAMESPACE && ScalableDimension === DIMENSION && ResourceId?.startsWith(RESOURCE_PREFIX),
    "Unsupported service namespace, resource type or scalable dimension",
  );
  return ResourceId ?? "";
}

export function notFound(what: string, resourceId: string): Ec2Error {
  const where = `service namespace: ${NAMESPACE}, resource ID: ${resourceId}, scalable dimension: ${DIMENSION}`;
  return new Ec2Error("ObjectNotFoundException", `No ${what} found for ${where}`);
}

/** API reference, `RegisterScalableTarget`: the calls that follow the first may not find the target yet. */
export function findTarget(world: World, address: Address): ScalableTargetRow {
  const id = resourceIdOf(address);
  const target = world.scalableTargets.get(id);
  if (!target || (world.behaviour.lagHidesFromWrites && !world.scalableTargets.seen(id)))
    throw notFound("scalable target", id);
  return target;
}

interface Query<R> {
  /** The default page size, and the largest. */
  pageSize: number;
  /** What the ids of the rows begin with. */
  prefix?: string;
  /** Those asked for, which `nameOf` must give. */
  names?: readonly string[];
  nameOf(row: R): string;
}

export function listScaling<R extends Row>(
  world: World,
  table: Table<R>,
  input: Address & Paging,
  query: Query<R>,
): Page<R> {
  const { pageSize, prefix = "", names, nameOf } = query;
  const { MaxResults = pageSize, NextToken, ResourceId, ScalableDimension = DIMENSION } = input;
  check(
    Object.values(ServiceNamespace).some((each) => each === input.ServiceNamespace),
    "ServiceNamespace is missing or not valid",
  );
  check(ResourceId || !input.ScalableDimension, "A scalable dimension cannot be specified without a resource ID");
  check(MaxResults >= 1 && MaxResults <= pageSize, `MaxResults must be between 1 and ${pageSize}`);
  check((names?.length ?? 0) <= MAX_NAMES, `At most ${MAX_NAMES} names or IDs can be given`);
  checkToken(NextToken, "InvalidNextTokenException");
  if (input.ServiceNamespace !== NAMESPACE || ScalableDimension !== DIMENSION) return { items: [] };
  return paginate(world, { MaxResults, NextToken }, function* (cursor) {
    for (const row of table.seenAfter(cursor, prefix)) if (names?.includes(nameOf(row)) ?? true) yield [row.id, row];
  });
}
