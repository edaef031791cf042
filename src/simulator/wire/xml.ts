// Writes the SDK's output shape as a Query answer.
import type { NormalizedSchema } from "@smithy/core/schema";
import type { Ec2Error } from "../errors.ts";
import { type Dialect, membersOf, type Operation } from "./operations.ts";

const PROLOGUE = '<?xml version="1.0" encoding="UTF-8"?>\n';
/** Errors whose name in the SDK is not their code on the wire. */
const WIRE_CODES: Partial<Record<string, string>> = {
  AccessPointNotFoundException: "LoadBalancerNotFound",
  InvalidEndPointException: "InvalidInstance",
  InvalidTargetException: "InvalidTarget",
  TargetGroupNotFoundException: "TargetGroupNotFound",
};
const ENTITIES: Record<string, string> = {
  "&": "&amp;",
  "<": "&lt;",
  ">": "&gt;",
  '"': "&quot;",
  "\r": "&#xD;",
  "\n": "&#xA;",
};

function element(name: string, content: string): string {
  return `<${name}>${content}</${name}>`;
}

function escapeText(text: string): string {
  return text.replace(/[&<>"\r\n]/g, (character) => ENTITIES[character] ?? character);
}

function write(value: unknown, schema: NormalizedSchema): string {
  if (value instanceof Date) return value.toISOString();
  if (typeof value !== "object" || value === null) return escapeText(String(value));
  if (Array.isArray(value)) {
    const item = schema.getValueSchema();
    const name = item.getMergedTraits().xmlName ?? "member";
    return value.map((each) => element(name, write(each, item))).join("");
  }
  let xml = "";
  for (const member of membersOf(schema)) {
    const field: unknown = Reflect.get(value, member.name);
    if (field !== undefined) xml += element(member.element, write(field, member.schema));
  }
  return xml;
}

export function writeAnswer(action: string, operation: Operation, output: object, requestId: string): string {
  const fields = write(output, operation.output);
  const content =
    operation.query?.dialect === "ec2"
      ? element("requestId", requestId) + fields
      : element(`${action}Result`, fields) + element("ResponseMetadata", element("RequestId", requestId));
  return `${PROLOGUE}<${action}Response xmlns="${operation.query?.namespace}">${content}</${action}Response>`;
}

export function writeError(dialect: Dialect, error: Ec2Error, requestId: string): string {
  const fields =
    element("Code", escapeText(WIRE_CODES[error.name] ?? error.name)) + element("Message", escapeText(error.message));
  if (dialect === "ec2") {
    return (
      PROLOGUE + element("Response", element("Errors", element("Error", fields)) + element("RequestID", requestId))
    );
  }
  const blame = element("Type", error.$fault === "client" ? "Sender" : "Receiver");
  return PROLOGUE + element("ErrorResponse", element("Error", blame + fields) + element("RequestId", requestId));
}
