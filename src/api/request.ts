// Reads an API Gateway event. All that it refuses, it refuses before anything is stored.
import type { APIGatewayProxyEventV2 } from "aws-lambda";
import { visit } from "jsonc-parser";
import type { Command } from "../commands/command.ts";
import { invalidField, Refusal } from "../commands/refusal.ts";
import { Keys } from "../lib/keys.ts";
import { bytesToText, NotText } from "../lib/text.ts";
import { isImageId } from "../spec/codecs/image.ts";
import { type Images, type Kind, NAME_PATTERN } from "../spec/index.ts";
import { isFields } from "../spec/values.ts";
import { escapePath, isWrite, passesForRead, unescapeName } from "./grants.ts";
import { allRoutes, MAX_BODY_BYTES, MAX_BODY_DEPTH } from "./routes.ts";

export interface ApiRequest {
  kind: Kind;
  query: Readonly<Record<string, string | undefined>>;
  caller: string;
  command(): Command;
  /** Undefined when there is none. */
  body(): unknown;
}

const WRITES = new Map(
  allRoutes()
    .filter(isWrite)
    .map((route) => [route.routeKey, route]),
);

function refuseDisguisedWrite({ routeKey, rawPath, pathParameters }: APIGatewayProxyEventV2): void {
  const route = WRITES.get(routeKey);
  if (!route) return;
  const path = route.path.replace("{name}", () => pathParameters?.name ?? "");
  // IAM may have judged the path as it was sent, or as it was decoded.
  if (![rawPath, path].some((each) => passesForRead(route.method, each))) return;
  throw invalidField(
    "name",
    `IAM could take this path for a read. Send it as ${escapePath(route.path.replace("{name}", "GET"))} if the name is GET, and otherwise in the form ${route.path}.`,
  );
}

export function requestOf(event: APIGatewayProxyEventV2, kind: Kind): ApiRequest {
  refuseDisguisedWrite(event);
  const { authorizer } = event.requestContext as { authorizer?: { iam?: { userArn?: string } } };
  const caller = authorizer?.iam?.userArn ?? "unknown";
  return {
    kind,
    caller,
    query: event.queryStringParameters ?? {},
    command(): Command {
      const name = checkedName(unescapeName(event.pathParameters?.name ?? ""));
      const headers = event.headers ?? {};
      return {
        kind,
        name,
        caller,
        ifMatch: headers["if-match"],
        ifNoneMatch: headers["if-none-match"],
      };
    },
    body: () => parseBody(Buffer.from(event.body ?? "", event.isBase64Encoded ? "base64" : "utf8")),
  };
}

export function checkedName(name: unknown): string {
  if (typeof name === "string" && NAME_PATTERN.test(name) && !name.includes("\n")) return name;
  throw invalidField(
    "name",
    "A name is 1 to 63 letters, digits, hyphens and underscores, and starts with a letter or digit.",
  );
}

function parseBody(bytes: Buffer): unknown {
  if (bytes.length > MAX_BODY_BYTES)
    throw new Refusal("too-large", `The body is ${bytes.length} bytes, and the limit is ${MAX_BODY_BYTES}.`);
  const text = decode(bytes);
  if (text.trim() === "") return undefined;
  checkStructure(text);
  return parseJson(text);
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    // The parser's own message quotes the body, which may hold user data.
    const position = /at position (\d+)/.exec(String(error))?.[1];
    throw new Refusal(
      "malformed",
      `The body is not JSON${position ? ` (at character ${position})` : ""}. Send one JSON object.`,
    );
  }
}

function decode(bytes: Buffer): string {
  try {
    return bytesToText(bytes);
  } catch (error) {
    if (!(error instanceof NotText)) throw error;
    const cause = error.line === undefined ? `: ${error.message}` : "";
    throw new Refusal(
      "malformed",
      `The body is not UTF-8 text${cause}. Send JSON, with binary user data as user_data_base64.`,
    );
  }
}

/** Refuses what JSON.parse lets through. It builds no tree, which for the largest body would take 600 MB. */
function checkStructure(text: string): void {
  const open: Keys[] = [];
  function enter(): void {
    if (open.push(new Keys()) > MAX_BODY_DEPTH)
      throw new Refusal("too-large", `The body nests deeper than the limit of ${MAX_BODY_DEPTH} levels.`);
  }
  visit(text, {
    onObjectBegin: enter,
    onArrayBegin: enter,
    onObjectEnd: () => open.pop(),
    onArrayEnd: () => open.pop(),
    onObjectProperty(key: string, offset: number, length: number, line: number): void {
      if (open.at(-1)?.repeats(key, line) === undefined) return;
      const written = text.slice(offset, offset + Math.min(length, 80));
      throw new Refusal("malformed", `The key ${written} appears twice in one object. Keep one.`);
    },
    // Past a syntax error the visitor guesses, and could take a piece of a script for a key.
    onError: () => parseJson(text),
  });
}

export function requiredBody(request: ApiRequest): unknown {
  const body = request.body();
  if (body === undefined) throw new Refusal("malformed", "The body is empty. Send a JSON object.");
  return body;
}

export function plannedCause({ query: { taint = "false" } }: Pick<ApiRequest, "query">): "submit" | "taint" {
  if (taint !== "true" && taint !== "false") throw invalidField("taint", "Give true or false.");
  return taint === "true" ? "taint" : "submit";
}

/** The query's `images`. */
export function pinnedImages({ query: { images } }: Pick<ApiRequest, "query">): Images {
  const pairs = (images ? images.split(",") : []).map((pair): [string, string] => {
    const [parameter = "", ami = "", ...more] = pair.split("=");
    if (parameter !== "" && isImageId(ami) && more.length === 0) return [parameter, ami];
    throw invalidField("images", "Give PARAMETER=AMI for each of the plan's `images`, with commas between.");
  });
  return new Map(pairs);
}

/** A small body's fields. Any other is refused, since ignoring a misspelt `generation` would pick another. */
export function fieldsOf<Name extends string>(body: unknown, names: readonly Name[]): Partial<Record<Name, unknown>> {
  if (body === undefined) return {};
  const known = `The fields here are: ${names.join(", ")}.`;
  if (!isFields(body)) throw invalidField(names[0] ?? "", `Send an object. ${known}`);
  const other = Object.keys(body).find((key) => !names.includes(key as Name));
  if (other !== undefined) throw invalidField(other.slice(0, 80), `Unknown field. ${known}`);
  return Object.fromEntries(Object.entries(body).filter(([, value]) => value !== null)) as Partial<
    Record<Name, unknown>
  >;
}

export function limitOf({ query }: ApiRequest): number {
  return wholeNumber(query.limit, "limit", 1, 1000) ?? 100;
}

export function wholeNumber(value: unknown, path: string, least: number, most: number): number | undefined {
  if (value === undefined || value === "") return undefined;
  const number =
    (typeof value === "string" || typeof value === "number") && /^\d{1,12}$/.test(String(value))
      ? Number(value)
      : Number.NaN;
  if (number >= least && number <= most) return number;
  throw invalidField(path, `Give a whole number from ${least} to ${most}.`);
}
