// These run on dynalite, or on the loopback DynamoDB named in SPOTKEEPER_TEST_DYNAMODB.
import { randomUUID } from "node:crypto";
import { CreateTableCommand, DynamoDBClient } from "@aws-sdk/client-dynamodb";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { dynamoTable } from "../../src/aws/table.ts";
import { newResource, submitted } from "../../src/core/commands.ts";
import { readManifest } from "../../src/local/manifest.ts";
import { serveTable } from "../../src/local/table-server.ts";
import { Usage } from "../../src/local/usage.ts";
import { note, type Resource } from "../../src/model/resource.ts";
import { queryAll, type Table } from "../../src/runtime/table.ts";
import { parseSpec } from "../../src/spec/index.ts";
import { Documents, partitionOf } from "../../src/store/documents.ts";
import { readEvents, readRevisions } from "../../src/store/history.ts";
import { claim, disclaim, findOwner } from "../../src/store/owners.ts";
import { joinQueue, takeToken } from "../../src/store/pacing.ts";
import type { Ports } from "../../src/store/ports.ts";
import { finishPurges, removeRecord } from "../../src/store/purge.ts";
import { editRecord, listRecords, readRecord, saveRecord } from "../../src/store/records.ts";

let ports: Ports;
let table: Table;
let close = async () => undefined as unknown;

beforeAll(async () => {
  const manifest = readManifest();
  const endpoint = process.env.SPOTKEEPER_TEST_DYNAMODB;
  if (endpoint) {
    const client = new DynamoDBClient({ endpoint });
    const TableName = `store-${randomUUID()}`;
    await client.send(new CreateTableCommand({ ...manifest.table, TableName, BillingMode: "PAY_PER_REQUEST" }));
    table = dynamoTable(client, TableName);
  } else {
    const server = await serveTable(manifest, new Usage());
    close = server.close;
    table = dynamoTable(server.client, manifest.table.TableName);
  }
  const quiet = () => undefined;
  const log = { info: quiet, warn: quiet, error: quiet, count: quiet, about: () => log };
  ports = { table, documents: new Documents(table), log, now: () => Date.now(), randomId: randomUUID };
});
afterAll(() => close());

const origin = { at: 0, by: "test", cause: "submit" } as const;

async function create(name: string, kind: "fleet" | "instance" = "fleet") {
  const record = newResource({ kind, name, uid: randomUUID() }, "s1", origin);
  return (await saveRecord(ports, undefined, record)) as Resource;
}

const reread = (record: Resource) => async () => (await readRecord(table, record)) as Resource;

const edited = (record: Resource) => note(record, "Edited", "");

describe("a record", () => {
  test("is created once, and refuses a write made from an older copy", async () => {
    const record = await create("once");
    expect(await create("once")).toBeUndefined();
    expect(await saveRecord(ports, record, edited(record))).toBeDefined();
    expect(await saveRecord(ports, record, edited(record))).toBeUndefined();
    expect(await removeRecord(ports, record, record)).toBe(false);
  });

  test("knows its own write when the SDK has sent it twice", async () => {
    const record = await create("twice");
    const twice: Table = {
      ...table,
      put: async (item, condition) => (await table.put(item, condition)) && table.put(item, condition),
    };
    expect(await saveRecord({ ...ports, table: twice }, record, edited(record))).toBeDefined();
  });

  test("knows its own submission when another write has come between the two", async () => {
    const record = await create("between");
    const put: Table["put"] = async (item, condition) => {
      if (item.sk !== "between") return table.put(item, condition);
      await table.put(item, condition);
      await editRecord(ports, await reread(record)(), reread(record), (old) => submitted(old, "s3", origin));
      return table.put(item, condition);
    };
    const mine = submitted(record, "s2", origin);
    expect(await saveRecord({ ...ports, table: { ...table, put } }, record, mine)).toBeDefined();
    expect(await saveRecord(ports, record, submitted(record, "another", origin))).toBeUndefined();
  });

  test("keeps every event and revision through many conflicts, in either order and across pages", async () => {
    const record = await create("busy");
    for (let edit = 0; edit < 7; edit++)
      await editRecord(ports, record, reread(record), (old) => submitted(old, `s${edit}`, origin));
    const latest = await reread(record)();
    const readAll = async <T>(
      read: (query: { after?: number; limit: number; descending: boolean }) => Promise<{ items: T[]; next?: string }>,
      descending: boolean,
    ) => {
      let page = await read({ limit: 3, descending });
      const items = [...page.items];
      while (page.next) {
        page = await read({ after: Number(page.next), limit: 3, descending });
        items.push(...page.items);
      }
      return items;
    };
    expect((await readAll((query) => readEvents(table, latest, query), false)).map((event) => event.sequence)).toEqual([
      1, 2, 3, 4, 5, 6, 7,
    ]);
    expect(
      (await readAll((query) => readRevisions(table, latest, query), true)).map((revision) => revision.generation),
    ).toEqual([8, 7, 6, 5, 4, 3, 2, 1]);
  });

  test("is listed by name, a page at a time", async () => {
    for (const name of ["c", "a", "b"]) await create(name, "instance");
    const first = await listRecords(table, "instance", { limit: 2 });
    const second = await listRecords(table, "instance", { after: first.next, limit: 2 });
    expect([...first.items, ...second.items].map(({ name }) => name)).toEqual(["a", "b", "c"]);
  });

  test("takes its user data with it, once no request can still need that", async () => {
    const record = await create("secret", "fleet");
    const parsed = parseSpec("instance", { ami: "ami-12345678", instance_type: "m5.large", user_data: "#!/bin/sh\n" });
    if (!parsed.ok) throw new Error("The sample is invalid.");
    await ports.documents.putSpec(record, parsed.spec, parsed.userData);
    expect(await ports.documents.userData(record, Object.keys(parsed.userData))).toEqual(parsed.userData);

    await removeRecord(ports, record, record);
    await finishPurges(table, Date.now());
    const types = async () => (await queryAll(table, { pk: partitionOf(record) })).map(({ sk }) => sk.split("#")[0]);
    expect(await types()).toEqual(["event", "spec", "userdata"]);
    await finishPurges(table, Date.now() + 180_000);
    expect(await types()).toEqual(["event"]);
  });
});

test("a fleet has one owner, and only that one can give it up", async () => {
  const [first, second] = [
    { kind: "fleet", name: "a", uid: "1" },
    { kind: "fleet", name: "b", uid: "2" },
  ] as const;
  expect([await claim(table, "sfr-1", first, 0), await claim(table, "sfr-1", second, 0)]).toEqual([true, false]);
  await disclaim(table, "sfr-1", second);
  expect(await findOwner(table, "sfr-1")).toMatchObject(first);
});

test("a token bucket gives its burst, then its refill", async () => {
  const take = async (now: number, tries: number) => {
    let taken = 0;
    for (let attempt = 0; attempt < tries; attempt++) taken += Number(await takeToken(table, "bucket", now, 2, 5));
    return taken;
  };
  expect([await take(1_000, 8), await take(2_000, 8), await take(60_000, 8)]).toEqual([5, 2, 5]);
});

test("a queue gives each caller its own place", async () => {
  const places = [];
  for (let caller = 0; caller < 3; caller++) places.push(await joinQueue(table, "queue", 1_000, 5));
  expect(places).toEqual([200, 400, 600]);
});
