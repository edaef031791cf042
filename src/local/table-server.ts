import { existsSync, renameSync, rmSync } from "node:fs";
import type { Server } from "node:http";
import {
  CreateTableCommand,
  type CreateTableInput,
  DeleteItemCommand,
  DescribeTableCommand,
  DynamoDBClient,
  paginateScan,
} from "@aws-sdk/client-dynamodb";
import dynalite from "dynalite";
import { dynamoTable } from "../aws/table.ts";
import type { Table } from "../runtime/table.ts";
import type { DataDirectory } from "./data-directory.ts";
import { ServiceError } from "./errors.ts";
import { type Listening, send, serve } from "./http.ts";
import type { Manifest, TableManifest } from "./manifest.ts";
import { type Marker, newTableIdentity } from "./marker.ts";
import { atPath } from "./storage-error.ts";
import { callsTo, clientOn, type TableCall, type TableReply } from "./table-calls.ts";
import { createTableDatabase, openTableDatabase } from "./table-database.ts";
import type { Usage } from "./usage.ts";

export interface TableServer extends Listening {
  /** A client whose calls count as no function's. */
  client: DynamoDBClient;
  /** The table as a function uses it, reached without a socket. */
  tableFor(functionName: string): Table;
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

const JSON_PROTOCOL = { "content-type": "application/x-amz-json-1.0" };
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
  const answer = callsTo(server);
  const failure = home.storage?.signal;
  const inFlight = new Map<Promise<TableReply>, (error: Error) => void>();
  const functions = new Set(manifest.functions.map(({ name }) => name));
  let closing = false;
  // dynalite is never told that its database failed, so it would leave these unanswered.
  failure?.addEventListener("abort", () => {
    for (const reject of inFlight.values()) reject(stopped());
  });

  const call: TableCall = async (action, body) => {
    if (closing || failure?.aborted) throw stopped();
    let giveUp: (error: Error) => void = () => undefined;
    const answered = new Promise<TableReply>((resolve, reject) => {
      giveUp = reject;
      answer(action, body).then(resolve, reject);
    });
    inFlight.set(answered, giveUp);
    const reply = await answered.finally(() => inFlight.delete(answered));
    return action === "DescribeTable" ? withIdentity(reply, home.identity()) : reply;
  };
  const callAs = (caller: string): TableCall => (functions.has(caller) ? metered(call, caller, usage) : call);

  const { url, close } = await serve(
    0,
    async ({ headers }, body, response) => {
      // The access key names the calling function.
      const caller = /Credential=([^/]+)/.exec(headers.authorization ?? "")?.[1] ?? "";
      const action = String(headers["x-amz-target"]).split(".")[1] ?? "";
      send(response, { ...(await callAs(caller)(action, body.toString())), headers: JSON_PROTOCOL });
    },
    server,
  );
  const credentials = { accessKeyId: "local", secretAccessKey: "local" };
  const client = new DynamoDBClient({ endpoint: url, region: manifest.region, credentials });
  return {
    url,
    client,
    tableFor: (caller) => dynamoTable(clientOn(callAs(caller)), manifest.table.TableName),
    expire: () => expire(client, manifest.table),
    reidentify: home.reidentify,
    close: async () => {
      // dynalite throws outside any handler if its database closes under a request.
      closing = true;
      await Promise.allSettled(inFlight.keys());
      client.destroy();
      return close();
    },
  };
}

function stopped(): Error {
  return new ServiceError("ServiceUnavailable", "The table has stopped.");
}

function withIdentity(reply: TableReply, identity: ReturnType<TableHome["identity"]>): TableReply {
  if (!identity) return reply;
  const { tableId: TableId, tableMadeAt = 0 } = identity;
  const answer = JSON.parse(reply.body);
  const Table = answer.Table && { ...answer.Table, TableId, CreationDateTime: tableMadeAt / 1000 };
  return { ...reply, body: JSON.stringify({ ...answer, Table }) };
}

/** Counts a function's calls, and the units that dynalite says they used. */
function metered(call: TableCall, caller: string, usage: Usage): TableCall {
  return async (action, body) => {
    usage.countAction(caller, `dynamodb:${action}`);
    if (action === "DescribeTable") return call(action, body);
    const reply = await call(action, `{"ReturnConsumedCapacity":"TOTAL",${body.slice(1)}`);
    const reported = /"CapacityUnits":([\d.]+)/.exec(
      reply.body.slice(reply.body.lastIndexOf('"ConsumedCapacity"')),
    )?.[1];
    // An empty read and a write whose condition fails are billed too.
    const units = Number(reported ?? 0) || 1;
    if (READS.has(action)) usage.readUnits += units;
    else usage.writeUnits += units;
    return reply;
  };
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
