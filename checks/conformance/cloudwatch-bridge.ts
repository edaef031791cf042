// The provider speaks CBOR to CloudWatch, and the simulator JSON. This decodes each call and hands it over unchanged.
import { once } from "node:events";
import { createServer, type IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import { cbor, dateToTag } from "@smithy/core/cbor";
import type { Simulator } from "../../src/simulator/index.ts";

function encodable(value: unknown): unknown {
  if (value instanceof Date) return dateToTag(value);
  if (Array.isArray(value)) return value.map(encodable);
  if (typeof value !== "object" || value === null) return value;
  const entries = Object.entries(value).filter(([, inner]) => inner !== undefined);
  return Object.fromEntries(entries.map(([key, inner]) => [key, encodable(inner)]));
}

/** CBOR has 64-bit integers, which the SDK's shapes hold as numbers. */
function decode(bytes: Buffer): object {
  const text = JSON.stringify(cbor.deserialize(bytes), (_, part) => (typeof part === "bigint" ? Number(part) : part));
  return JSON.parse(text);
}

async function answer(simulator: Simulator, request: IncomingMessage): Promise<object> {
  const action = request.url?.split("/").at(-1);
  const input = decode(await buffer(request));
  // The simulator's alarms have no tags.
  if (action === "ListTagsForResource") return { Tags: [] };
  if (action === "DescribeAlarms") return simulator.call(action, input);
  if (action === "PutMetricAlarm") return simulator.call(action, { AlarmName: undefined, ...input });
  throw new Error(`${action} is not passed on.`);
}

/** Runs `work` with the loopback endpoint of the simulator's CloudWatch. */
export async function withCloudWatch<T>(simulator: Simulator, work: (endpoint: string) => Promise<T>): Promise<T> {
  const server = createServer((request, response) => {
    const send = (status: number, body: object): void => {
      const headers = { "content-type": "application/cbor", "smithy-protocol": "rpc-v2-cbor" };
      response.writeHead(status, headers).end(cbor.serialize(encodable(body)));
    };
    answer(simulator, request).then(
      (output) => send(200, output),
      ({ name, message }: Error) => send(400, { __type: name, message }),
    );
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  try {
    return await work(`http://127.0.0.1:${(server.address() as AddressInfo).port}`);
  } finally {
    server.close();
    server.closeAllConnections();
  }
}
