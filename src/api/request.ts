// Reads an API Gateway event. All that it refuses, it refuses before anything is stored.
import type { APIGatewayProxyEventV2 } from "aws-lambda";
import type { Command } from "../commands/command.ts";
import { invalidField, Refusal } from "../commands/refusal.ts";
import { type Kind, NAME_PATTERN } from "../spec/index.ts";
import { isFields } from "../spec/values.ts";
import { MAX_BODY_BYTES, MAX_BODY_DEPTH } from "./routes.ts";

export interface ApiRequest {
  kind: Kind;
  query: Readonly<Record<string, string | undefined>>;
  command(): Command;
  /** Undefined when there is none. */
  body(): unknown;
}

export function requestOf(event: APIGatewayProxyEventV2, kind: Kind): ApiRequest {
  return {
    kind,
    query: event.queryStringParameters ?? {},
    command(): Command {
      const name = event.pathParameters?.name ?? "";
      if (!NAME_PATTERN.test(name) || name.includes("\n")) {
        throw invalidField(
          "name",
          "A name is 1 to 63 letters, digits, hyphens and underscores, and starts with a letter or digit.",
        );
      }
      const { authorizer } = event.requestContext as { authorizer?: { iam?: { userArn?: string } } };
      const headers = event.headers ?? {};
      return {
        kind,
        name,
        caller: authorizer?.iam?.userArn ?? "unknown",
        ifMatch: headers["if-match"],
        ifNoneMatch: headers["if-none-match"],
      };
    },
    body: () => parseBody(Buffer.from(event.body ?? "", event.isBase64Encoded ? "base64" : "utf8")),
  };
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
      `The body is not JSON${position ? ` (at character ${position})` : ""}. Send the spec as one JSON object.`,
    );
  }
}

/** Windows tools save JSON with a byte order mark, and often as UTF-16. The decoder drops the mark. */
function decode(bytes: Buffer): string {
  const mark = bytes.subarray(0, 2).toString("hex");
  const encoding = mark === "fffe" ? "utf-16le" : mark === "feff" ? "utf-16be" : "utf-8";
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch (error) {
    if (!(error instanceof TypeError)) throw error;
    throw new Refusal("malformed", "The body is not UTF-8 text. Send JSON, with binary user data as user_data_base64.");
  }
}

/** One pass for what JSON.parse lets through: deep nesting, and a repeated key, of which it would silently keep the last. */
function checkStructure(text: string): void {
  const open: Set<string>[] = [];
  let lastString = "";
  for (let at = 0; at < text.length; at++) {
    const character = text[at];
    if (character === '"') {
      const start = at++;
      while (at < text.length && text[at] !== '"') at += text[at] === "\\" ? 2 : 1;
      lastString = text.slice(start, at + 1);
    } else if (character === "{" || character === "[") {
      if (open.push(new Set()) > MAX_BODY_DEPTH)
        throw new Refusal("too-large", `The body nests deeper than the limit of ${MAX_BODY_DEPTH} levels.`);
    } else if (character === "}" || character === "]") open.pop();
    else if (character === ":" && lastString !== "") {
      const key = keyOf(lastString);
      if (open.at(-1)?.has(key))
        throw new Refusal("malformed", `The key ${lastString.slice(0, 80)} appears twice in one object. Keep one.`);
      open.at(-1)?.add(key);
      lastString = "";
    }
  }
}

/** One key can be escaped in several ways. */
function keyOf(quoted: string): string {
  return quoted.includes("\\") ? String(parseJson(quoted)) : quoted.slice(1, -1);
}

export function requiredBody(request: ApiRequest): unknown {
  const body = request.body();
  if (body === undefined) throw new Refusal("malformed", "The body is empty. Send a JSON object.");
  return body;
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

export function wholeNumber(value: unknown, path: string, least: number, most: number): number | undefined {
  if (value === undefined || value === "") return undefined;
  const number =
    (typeof value === "string" || typeof value === "number") && /^\d{1,12}$/.test(String(value))
      ? Number(value)
      : Number.NaN;
  if (number >= least && number <= most) return number;
  throw invalidField(path, `Give a whole number from ${least} to ${most}.`);
}
