// Calls to dynalite without a socket. HTTP and the SDK's middleware would be most of a busy stack's work.
import { EventEmitter } from "node:events";
import type { Server } from "node:http";
import type { DynamoDBClient } from "@aws-sdk/client-dynamodb";
import { ServiceError } from "./errors.ts";

/** One call in DynamoDB's JSON protocol. */
export type TableCall = (action: string, body: string) => Promise<TableReply>;

export interface TableReply {
  status: number;
  body: string;
}

/** dynalite wants a signature's form, but never checks it. */
const HEADERS = {
  "content-type": "application/x-amz-json-1.0",
  authorization: "AWS4-HMAC-SHA256 Credential=local, SignedHeaders=host, Signature=unsigned",
  "x-amz-date": "19700101T000000Z",
};

/** Hands each call to the server's listener, with as much of a request and a response as that uses. */
export function callsTo(server: Server): TableCall {
  const [listener] = server.listeners("request");
  return (action, body) =>
    new Promise((resolve) => {
      const headers = { ...HEADERS, "x-amz-target": `DynamoDB_20120810.${action}` };
      const request = Object.assign(new EventEmitter(), { method: "POST", url: "/", headers });
      const response = {
        statusCode: 200,
        setHeader: () => undefined,
        end: (text = "{}") => resolve({ status: response.statusCode, body: text }),
      };
      listener?.(request, response);
      request.emit("data", Buffer.from(body));
      request.emit("end");
    });
}

function toWire(this: Record<string, unknown>, key: string, value: unknown): unknown {
  const original = this[key];
  return original instanceof Uint8Array ? Buffer.from(original).toString("base64") : value;
}

/** An attribute's own name leads to an object, so only a type's can lead to text or a number. */
function fromWire(key: string, value: unknown): unknown {
  if (key === "B" && typeof value === "string") return Buffer.from(value, "base64");
  return key === "CreationDateTime" && typeof value === "number" ? new Date(Math.round(value * 1000)) : value;
}

/** Takes the SDK's commands, and answers and throws as its client does. It never tries again. */
export function clientOn(call: TableCall): Pick<DynamoDBClient, "send"> {
  async function send({ schema, input }: { schema: [unknown, unknown, string]; input: object }): Promise<unknown> {
    const { status, body } = await call(schema[2], JSON.stringify(input, toWire));
    if (status === 200) return JSON.parse(body, fromWire);
    const { __type = "#InternalServerError", message = "" }: Record<string, string> = JSON.parse(body);
    throw new ServiceError(__type.replace(/^.*#/, ""), message);
  }
  return { send: send as DynamoDBClient["send"] };
}
