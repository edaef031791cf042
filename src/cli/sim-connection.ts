// Finds the simulator of a running `spotkeeper local`, and calls its control route.
import { messageOf, parseObject } from "../client/errors.ts";
import { isLoopback } from "../client/http.ts";
import { SIMULATOR_HEADER } from "../local/simulator-header.ts";
import type { Control, InstanceView } from "../simulator/index.ts";
import { CliError } from "./errors.ts";

const TIMEOUT_MS = 30_000;

export interface RemoteSimulator {
  turn<Dial extends keyof Control>(dial: Dial, ...args: Parameters<Control[Dial]>): Promise<void>;
  instances(): Promise<InstanceView[]>;
}

function loopbackUrl(text: string): URL {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url?.protocol === "http:" && isLoopback(url) && !url.username && !url.password) return url;
  throw new CliError(
    "`sim` works only on a local stack. Give --endpoint a loopback URL, such as http://127.0.0.1:4590.",
  );
}

async function send(url: URL, init: RequestInit): Promise<{ response: Response; body: string }> {
  try {
    // A redirect could lead off this machine.
    const response = await fetch(url, { ...init, redirect: "manual", signal: AbortSignal.timeout(TIMEOUT_MS) });
    return { response, body: await response.text() };
  } catch (error) {
    const reason = messageOf(error instanceof Error ? (error.cause ?? error) : error);
    throw new CliError(`No answer from ${url.origin} (${reason}). Start a local stack with \`spotkeeper local\`.`);
  }
}

export async function findSimulator(endpoint: string): Promise<RemoteSimulator> {
  const api = loopbackUrl(endpoint);
  const address = (await send(api, { method: "HEAD" })).response.headers.get(SIMULATOR_HEADER);
  if (!address) {
    throw new CliError(
      `${api.origin} has no simulator. Give --endpoint the URL that \`spotkeeper local\` prints as ready, without --aws.`,
    );
  }
  const noSimulator = new CliError(`This stack sends its EC2 calls to ${address}, which is not a simulator of ours.`);
  if (!URL.canParse(address) || !isLoopback(new URL(address))) throw noSimulator;
  const base = loopbackUrl(address);

  async function post(name: string, args: readonly unknown[]): Promise<string> {
    const { response, body } = await send(new URL(`/control/${name}`, base), {
      method: "POST",
      body: JSON.stringify(args),
    });
    if (response.ok && response.headers.get("content-type")?.includes("json")) return body;
    const refusal = parseObject(body)?.error;
    throw refusal === undefined ? noSimulator : new CliError(String(refusal));
  }

  return {
    turn: async (dial, ...args) => void (await post(dial, args)),
    instances: async () => JSON.parse(await post("instances", [])),
  };
}
