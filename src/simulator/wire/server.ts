import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { isLocalRequest } from "../../lib/loopback.ts";
import { checkAction, isAction } from "../actions/index.ts";
import type { Action, Input } from "../api.ts";
import { Ec2Error, LostReply } from "../errors.ts";
import type { Simulator, SimulatorServer } from "../types.ts";
import { readForm } from "./form.ts";
import { readJson, writeJson, writeJsonError } from "./json.ts";
import { type Dialect, operationOf } from "./operations.ts";
import { writeAnswer, writeError } from "./xml.ts";

/** Room for the largest fleet: 300 specifications, each with 16 KiB of user data. */
export const MAX_BODY_BYTES = 16 * 1024 * 1024;

/** Serves the simulator on 127.0.0.1; by default on a free port. Signatures are not checked. */
export async function serveSimulator(
  simulator: Simulator,
  { port = 0 }: { port?: number } = {},
): Promise<SimulatorServer> {
  const server = createServer((request, response) => void respond(simulator, request, response));
  // Closing an idle connection races with the client's next request, and would look like a lost reply.
  server.keepAliveTimeout = 0;
  await once(server.listen(port, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    async close(): Promise<void> {
      if (!server.listening) return;
      const closed = once(server.close(), "close");
      server.closeAllConnections();
      await closed;
    },
  };
}

/** One request's protocol: how to answer it, and how to say no. */
interface Exchange {
  contentType: string;
  answer(body: string): string;
  refuse(error: Ec2Error): string;
}

function queryExchange(simulator: Simulator, requestId: string): Exchange {
  let dialect: Dialect = "ec2";
  return {
    contentType: "text/xml;charset=UTF-8",
    answer(body): string {
      const form = new URLSearchParams(body);
      const action = form.get("Action") ?? "";
      checkAction(action);
      const operation = operationOf(action);
      if (!operation.query) throw new Ec2Error("InvalidAction", `The action ${action} takes the JSON protocol.`);
      dialect = operation.query.dialect;
      const output = simulator.call(action, readForm(form, operation, dialect) as Input<Action>);
      return writeAnswer(action, operation, output, requestId);
    },
    refuse: (error) => writeError(dialect, error, requestId),
  };
}

function jsonExchange(simulator: Simulator, target: string, contentType = ""): Exchange {
  return {
    contentType: `application/x-amz-json-${contentType.endsWith("1.0") ? "1.0" : "1.1"}`,
    answer(body): string {
      const action = target.slice(target.indexOf(".") + 1);
      if (!isAction(action) || target !== `${operationOf(action).jsonTarget}.${action}`) {
        throw new Ec2Error("UnknownOperationException", `The simulator has no operation ${target}.`);
      }
      return writeJson(simulator.call(action, readJson(body, operationOf(action)) as Input<Action>));
    },
    refuse: writeJsonError,
  };
}

function exchangeFor(simulator: Simulator, { headers }: IncomingMessage, requestId: string): Exchange {
  const target = headers["x-amz-target"];
  if (target) return jsonExchange(simulator, String(target), headers["content-type"]);
  return queryExchange(simulator, requestId);
}

async function respond(simulator: Simulator, request: IncomingMessage, response: ServerResponse): Promise<void> {
  const requestId = randomUUID();
  const exchange = exchangeFor(simulator, request, requestId);
  const send = (status: number, body: string): void => {
    response.writeHead(status, { "content-type": exchange.contentType, "x-amzn-requestid": requestId }).end(body);
  };
  try {
    checkCaller(request);
    send(200, exchange.answer(await readBody(request)));
  } catch (error) {
    if (error instanceof LostReply) {
      response.destroy();
      return;
    }
    const refusal = error instanceof Ec2Error ? error : new Ec2Error("InternalError", String(error));
    send(refusal.$metadata.httpStatusCode, exchange.refuse(refusal));
  }
}

function checkCaller(request: IncomingMessage): void {
  if (!isLocalRequest(request.headers)) {
    throw new Ec2Error("UnauthorizedOperation", "The simulator answers only requests with a local Host and Origin.");
  }
  // A web page can cause a GET that carries no Origin. The SDKs always POST.
  if (request.method !== "POST") throw new Ec2Error("UnsupportedOperation", "Send the request by POST.", 405);
}

function readBody(request: IncomingMessage): Promise<string> {
  return new Promise((resolve, reject) => {
    const refuse = (): void =>
      reject(new Ec2Error("RequestTooLarge", `A request has at most ${MAX_BODY_BYTES} bytes.`, 413));
    if (Number(request.headers["content-length"]) > MAX_BODY_BYTES) return refuse();
    const chunks: Buffer[] = [];
    let bytes = 0;
    request.on("data", (chunk: Buffer) => {
      bytes += chunk.length;
      if (bytes <= MAX_BODY_BYTES) chunks.push(chunk);
      else refuse();
    });
    request.on("end", () => resolve(Buffer.concat(chunks).toString()));
    request.on("error", reject);
  });
}
