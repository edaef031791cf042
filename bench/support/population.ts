// Thousands of settled fleets in seconds: one is made by the real workflow, and copied in EC2 and in the table.
import { randomUUID } from "node:crypto";
import { BatchWriteItemCommand } from "@aws-sdk/client-dynamodb";
import { marshall } from "@aws-sdk/util-dynamodb";
import { dynamoTable } from "../../src/aws/table.ts";
import { chunks } from "../../src/lib/collections.ts";
import { digest } from "../../src/lib/digest.ts";
import { type Resource, servingOf } from "../../src/model/resource.ts";
import { type Item, queryAll } from "../../src/runtime/table.ts";
import type { CallRecord, Simulator } from "../../src/simulator/index.ts";
import { partitionOf } from "../../src/store/documents.ts";
import { contentOf, pack } from "../../src/store/format.ts";
import { recordKey } from "../../src/store/records.ts";
import { ensure } from "../section.ts";
import { AT_ONCE, ensureActive, type Stack, settle } from "./stack.ts";
import { type Fleet, fleetAt } from "./workload.ts";

const MAX_SETTLING_SCANS = 3;

type Swaps = (readonly [from: string, to: string])[];

interface Original {
  record: Resource;
  id: string;
  token: string;
  request: object;
  scaling: CallRecord[];
  /** What the scan, `list` and `plan` read. History is left out. */
  items: Item[];
  spec: unknown;
  detail: unknown;
}

/** Answers a function that brings the stack up to a number of quiet fleets, and answers them. */
export async function startPopulation(stack: Stack, fields: object = {}): Promise<(count: number) => Promise<Fleet[]>> {
  const fleetLike = (index: number): Fleet => {
    const { name, spec } = fleetAt(index, "large");
    return { name, spec: { ...spec, ...fields } };
  };
  const all = [fleetLike(0)];
  stack.simulator.control.setTimings(AT_ONCE);
  await settle(stack, all);
  const original = await readOriginal(stack);
  const { TableName } = stack.cloud.manifest.table;

  return async (count) => {
    stack.losesEvents = true;
    const added = Array.from({ length: count - all.length }, (_, index) => fleetLike(all.length + index));
    for (const some of chunks(added, Math.floor(25 / original.items.length))) {
      const items = some.flatMap(({ name }) => copy(stack.simulator, original, name));
      const RequestItems = { [TableName]: items.map((item) => ({ PutRequest: { Item: marshall(item) } })) };
      await stack.table.client.send(new BatchWriteItemCommand({ RequestItems }));
    }
    all.push(...added);
    stack.losesEvents = false;
    await scanUntilQuiet(stack);
    ensureActive(stack.simulator, count);
    return all;
  };
}

async function readOriginal({ table: server, cloud, simulator }: Stack): Promise<Original> {
  const table = dynamoTable(server.client, cloud.manifest.table.TableName);
  const item = await table.get(recordKey({ kind: "fleet", name: fleetAt(0).name }));
  ensure(item, "The first fleet has no record.");
  const record = contentOf<Resource>(item);
  const [fleet] = simulator.fleets();
  const pk = partitionOf(record);
  const [spec] = await queryAll(table, { pk, prefix: "spec#" });
  const detail = await table.get({ pk, sk: `observed#${record.readBack?.key}` });
  const [owner] = await queryAll(table, { pk: `owner#${fleet?.id}` });
  const serving = servingOf(record);
  ensure(fleet && serving && spec && detail && owner, "The first fleet is not stored as the benchmark expects.");
  return {
    record,
    id: fleet.id,
    token: serving.token,
    request: fleet.config,
    scaling: simulator.calls.filter(
      ({ action }) => action === "RegisterScalableTarget" || action === "PutScalingPolicy",
    ),
    items: [item, spec, detail, owner],
    spec: contentOf(spec),
    detail: contentOf(detail),
  };
}

function swapped<T>(value: T, swaps: Swaps): T {
  return JSON.parse(swaps.reduce((text, [from, to]) => text.replaceAll(from, to), JSON.stringify(value)));
}

/** What tells a fleet's instances from those of its copy. */
function marksOf(simulator: Simulator, id: string): string[] {
  const instances = (simulator.fleet(id)?.instanceIds ?? []).toSorted().flatMap((one) => simulator.instance(one) ?? []);
  return instances.flatMap((one) => [one.id, one.privateIp, new Date(one.launchedAt).toISOString()].map(quoted));
}

function quoted(text: string): string {
  return JSON.stringify(text);
}

function copy(simulator: Simulator, original: Original, name: string): Item[] {
  const { record } = original;
  const fresh = (like: string): string => randomUUID().replaceAll("-", "").slice(0, like.length);
  const swaps: Swaps = [
    [original.token, fresh(original.token)],
    [record.uid, fresh(record.uid)],
    [record.name, name],
  ];
  const config = swapped(original.request, swaps) as { IamFleetRole: string; TargetCapacity: number };
  const { SpotFleetRequestId: id = "" } = simulator.call("RequestSpotFleet", { SpotFleetRequestConfig: config });
  const marks = marksOf(simulator, id);
  swaps.push(
    [original.id, id],
    ...marksOf(simulator, original.id).map((from, at) => [from, marks[at] ?? from] as const),
  );
  for (const { action, input } of original.scaling) simulator.call(action, swapped(input, swaps));
  swaps.push([digest(original.spec), digest(swapped(original.spec, swaps))]);
  swaps.push([digest(original.detail), digest(swapped(original.detail, swaps))]);
  const taggedThrough = servingOf(record)?.tagging.taggedThrough;
  if (taggedThrough) swaps.push([String(taggedThrough), String(Date.now())]);
  return original.items.map(({ body, ...keys }) => {
    const content = swapped(contentOf({ ...keys, body }), swaps);
    return { ...swapped(keys, swaps), body: typeof body === "string" ? JSON.stringify(content) : pack(content) };
  });
}

/** Lets the scan correct whatever the copies got wrong. A quiet scan's only write is its own bookmark. */
async function scanUntilQuiet(stack: Stack): Promise<void> {
  const { usage } = stack.cloud;
  for (let round = 0; round < MAX_SETTLING_SCANS; round++) {
    stack.resetCounts();
    await stack.scan();
    await stack.untilIdle();
    if (usage.executions === 0 && (usage.functions.scan?.actions["dynamodb:PutItem"] ?? 0) <= 1) return;
  }
  throw new Error(`The scan is not quiet: ${usage.executions} executions and ${usage.writeUnits} write units.`);
}
