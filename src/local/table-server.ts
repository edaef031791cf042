import { existsSync, renameSync, rmSync } from "node:fs";
import type { IncomingMessage, Server, ServerResponse } from "node:http";
import { Readable } from "node:stream";
import {
  CreateTableCommand,
  type CreateTableInput,
  DeleteItemCommand,
  DescribeTableCommand,
  DynamoDBClient,
  paginateScan,
} from "@aws-sdk/client-dynamodb";
import dynalite from "dynalite";
import type { DataDirectory } from "./data-directory.ts";
import { type Listening, serve } from "./http.ts";
import type { Manifest, TableManifest } from "./manifest.ts";
import { type Marker, newTableIdentity } from "./marker.ts";
import { atPath } from "./storage-error.ts";
import { createTableDatabase, openTableDatabase } from "./table-database.ts";
import type { Usage } from "./usage.ts";

export interface TableServer extends Listening {
  /** A client whose calls count as no function's. */
  client: DynamoDBClient;
  /** Deletes the items whose time to live has passed, which dynalite never does. */
  expire(): Promise<void>;
  /** Gives the table a new `TableId` and leaves its items, as a restore from a backup does. */
  reidentify(): void;
}

interface TableHome {
  /** Undefined leaves dynalite's own. */
  identity(): Pick<Marker, "tableId" | "tableMadeAt"> | undefined;
  reidentify(): void;
  storage?: AbortController;
}

const READS = new Set(["GetItem", "BatchGetItem", "Query", "Scan"]);

/** Serves the stack's table, from memory or from the data directory. */
export async function serveTable(manifest: Manifest, usage: Usage, data?: DataDirectory): Promise<TableServer> {
  if (data) {
    if (!existsSync(data.table)) await createOnDisk(manifest, usage, data);
    return serveDynalite(await openTableDatabase(data.table, manifest.table, data.storage), manifest, usage, data);
  }
  const server = await serveDynalite(dynalite({ createTableMs: 0 }), manifest, usage, identityInMemory());
  await createTable(server.client, manifest.table);
  return server;
}

/** dynalite never finishes a table whose creation was cut short, so the folder appears only when it is whole. */
async function createOnDisk(manifest: Manifest, usage: Usage, data: DataDirectory): Promise<void> {
  const draft = `${data.table}.draft`;
  atPath(draft, () => rmSync(draft, { recursive: true, force: true }));
  const server = await serveDynalite(await createTableDatabase(draft, data.storage), manifest, usage, data);
  await createTable(server.client, manifest.table).finally(server.close);
  atPath(data.table, () => renameSync(draft, data.table));
}

function identityInMemory(): TableHome {
  let identity: ReturnType<TableHome["identity"]>;
  return {
    identity: () => identity,
    reidentify: () => {
      identity = newTableIdentity();
    },
  };
}

async function serveDynalite(server: Server, manifest: Manifest, usage: Usage, home: TableHome): Promise<TableServer> {
  const [answer] = server.listeners("request");
  const failure = home.storage?.signal;
  const inFlight = new Map<ServerResponse, Promise<unknown>>();
  let closing = false;
  // dynalite is never told that its database failed, so it would leave these unanswered.
  failure?.addEventListener("abort", () => {
    for (const response of inFlight.keys()) response.destroy();
  });
  const { url, close } = await serve(
    0,
    (request, body, response) => {
      if (closing || failure?.aborted) return void response.destroy();
      const answered = new Promise((resolve) => response.once("close", resolve)).then(() => inFlight.delete(response));
      inFlight.set(response, answered);
      const { headers, method } = request;
      if (actionOf(request) === "DescribeTable") replaceIdentity(response, home.identity());
      const metered = meter(manifest, usage, request, body, response);
      answer?.(Object.assign(Readable.from([metered]), { headers, method, url: request.url }), response);
    },
    server,
  );
  const credentials = { accessKeyId: "local", secretAccessKey: "local" };
  const client = new DynamoDBClient({ endpoint: url, region: manifest.region, credentials });
  return {
    url,
    client,
    expire: () => expire(client, manifest.table),
    reidentify: home.reidentify,
    close: async () => {
      // dynalite throws outside any handler if its database closes under a request.
      closing = true;
      await Promise.all(inFlight.values());
      client.destroy();
      return close();
    },
  };
}

function actionOf(request: IncomingMessage): string {
  return String(request.headers["x-amz-target"]).split(".")[1] ?? "";
}

function replaceIdentity(out: ServerResponse, identity: ReturnType<TableHome["identity"]>): void {
  if (!identity) return;
  const { tableId: TableId, tableMadeAt = 0 } = identity;
  const end = out.end.bind(out);
  Object.assign(out, {
    end: (reply = "") => {
      const answer = JSON.parse(reply);
      const Table = answer.Table && { ...answer.Table, TableId, CreationDateTime: tableMadeAt / 1000 };
      const changed = JSON.stringify({ ...answer, Table });
      // Both describe the reply as dynalite wrote it.
      out.removeHeader("x-amz-crc32");
      out.setHeader("content-length", Buffer.byteLength(changed));
      return end(changed);
    },
  });
}

/** Counts a function's call, known by its access key, and the units dynalite says it used. Answers the body to pass on. */
function meter(manifest: Manifest, usage: Usage, request: IncomingMessage, body: Buffer, out: ServerResponse): Buffer {
  const caller = /Credential=([^/]+)/.exec(request.headers.authorization ?? "")?.[1];
  if (!caller || !manifest.functions.some(({ name }) => name === caller)) return body;
  const action = actionOf(request);
  usage.countAction(caller, `dynamodb:${action}`);
  if (action === "DescribeTable") return body;
  const end = out.end.bind(out);
  Object.assign(out, {
    end: (reply = "") => {
      const reported = /"CapacityUnits":([\d.]+)/.exec(reply.slice(reply.lastIndexOf('"ConsumedCapacity"')))?.[1];
      // An empty read and a write whose condition fails are billed too.
      const units = Number(reported ?? 0) || 1;
      if (READS.has(action)) usage.readUnits += units;
      else usage.writeUnits += units;
      return end(reply);
    },
  });
  return Buffer.concat([Buffer.from('{"ReturnConsumedCapacity":"TOTAL",'), body.subarray(1)]);
}

async function createTable(client: DynamoDBClient, table: TableManifest): Promise<void> {
  const { TableName, BillingMode, AttributeDefinitions, KeySchema } = table;
  const input = { TableName, BillingMode, AttributeDefinitions, KeySchema } as CreateTableInput;
  await client.send(new CreateTableCommand(input));
  do await new Promise((resolve) => setTimeout(resolve, 1));
  while ((await client.send(new DescribeTableCommand({ TableName }))).Table?.TableStatus !== "ACTIVE");
}

async function expire(client: DynamoDBClient, table: TableManifest): Promise<void> {
  const expired = {
    TableName: table.TableName,
    ExpressionAttributeNames: { "#ttl": table.TimeToLiveSpecification.AttributeName },
    ExpressionAttributeValues: { ":now": { N: String(Math.floor(Date.now() / 1000)) } },
  };
  const keys = table.KeySchema.map(({ AttributeName }) => AttributeName).join(",");
  const search = { ...expired, FilterExpression: "#ttl < :now", ProjectionExpression: keys };
  for await (const { Items = [] } of paginateScan({ client }, search)) {
    for (const Key of Items) {
      await client
        .send(new DeleteItemCommand({ ...expired, Key, ConditionExpression: "#ttl < :now" }))
        .catch((error) => {
          // It was written again since the scan saw it.
          if (error.name !== "ConditionalCheckFailedException") throw error;
        });
    }
  }
}
