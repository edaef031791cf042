import { existsSync } from "node:fs";
import { rename, rm } from "node:fs/promises";
import type { IncomingMessage, ServerResponse } from "node:http";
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
import { type Listening, serve } from "./http.ts";
import type { Manifest, TableManifest } from "./manifest.ts";
import type { Usage } from "./usage.ts";

export interface TableServer extends Listening {
  /** A client whose calls count as no function's. */
  client: DynamoDBClient;
  /** Deletes the items whose time to live has passed, which dynalite never does. */
  expire(): Promise<void>;
}

const READS = new Set(["GetItem", "BatchGetItem", "Query", "Scan"]);

/** Serves the stack's table, from memory or from `directory`. */
export async function serveTable(manifest: Manifest, usage: Usage, directory?: string): Promise<TableServer> {
  if (directory !== undefined && !existsSync(directory)) {
    // dynalite never finishes a table whose creation was cut short, so the directory appears only when it is whole.
    const draft = `${directory}.draft`;
    await rm(draft, { recursive: true, force: true });
    const server = await serveDynalite(manifest, usage, draft);
    await createTable(server.client, manifest.table).finally(server.close);
    await rename(draft, directory);
  }
  const server = await serveDynalite(manifest, usage, directory);
  if (directory === undefined) await createTable(server.client, manifest.table);
  return server;
}

async function serveDynalite(manifest: Manifest, usage: Usage, path: string | undefined): Promise<TableServer> {
  const server = dynalite({ path, createTableMs: 0 });
  const [answer] = server.listeners("request");
  const inFlight = new Set<Promise<unknown>>();
  let closing = false;
  const { url, close } = await serve(
    0,
    (request, body, response) => {
      if (closing) return void response.destroy();
      const answered: Promise<unknown> = new Promise((resolve) => response.once("close", resolve)).then(() =>
        inFlight.delete(answered),
      );
      inFlight.add(answered);
      const { headers, method } = request;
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
    close: async () => {
      // dynalite throws outside any handler if its database closes under a request.
      closing = true;
      await Promise.all(inFlight);
      client.destroy();
      return close();
    },
  };
}

/** Counts a function's call, known by its access key, and the units dynalite says it used. Answers the body to pass on. */
function meter(manifest: Manifest, usage: Usage, request: IncomingMessage, body: Buffer, out: ServerResponse): Buffer {
  const caller = /Credential=([^/]+)/.exec(request.headers.authorization ?? "")?.[1];
  if (!caller || !manifest.functions.some(({ name }) => name === caller)) return body;
  const action = String(request.headers["x-amz-target"]).split(".")[1] ?? "";
  usage.countAction(caller, `dynamodb:${action}`);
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
