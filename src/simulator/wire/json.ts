// AWS's JSON protocol, which every simulated service speaks but EC2 and the load balancers.
import type { NormalizedSchema } from "@smithy/core/schema";
import { Ec2Error } from "../errors.ts";
import { membersOf, type Operation } from "./operations.ts";

function malformed(path: string): Ec2Error {
  return new Ec2Error("SerializationException", `${path} does not have the expected type.`);
}

export function readJson(body: string, { input }: Operation): unknown {
  try {
    return read(JSON.parse(body || "{}"), input, "The request");
  } catch (error) {
    throw error instanceof SyntaxError ? new Ec2Error("SerializationException", "The request is not JSON.") : error;
  }
}

/** Members that the action does not have are ignored, as AWS does. */
function read(value: unknown, schema: NormalizedSchema, path: string): unknown {
  if (schema.isListSchema()) {
    if (!Array.isArray(value)) throw malformed(path);
    return value.map((item) => read(item, schema.getValueSchema(), path));
  }
  if (schema.isStructSchema() || schema.isMapSchema()) {
    if (typeof value !== "object" || value === null || Array.isArray(value)) throw malformed(path);
    if (schema.isMapSchema()) {
      return Object.fromEntries(
        Object.entries(value).map(([key, item]) => [key, read(item, schema.getValueSchema(), path)]),
      );
    }
    const fields = membersOf(schema).flatMap(({ name, schema: member }) => {
      const field: unknown = Reflect.get(value, name);
      return field === undefined || field === null ? [] : [[name, read(field, member, name)]];
    });
    return Object.fromEntries(fields);
  }
  if (schema.isTimestampSchema()) {
    const date = new Date(typeof value === "number" ? value * 1000 : Number.NaN);
    if (Number.isNaN(date.getTime())) throw malformed(path);
    return date;
  }
  const expected = schema.isNumericSchema() ? "number" : schema.isBooleanSchema() ? "boolean" : "string";
  if (typeof value !== expected) throw malformed(path);
  return value;
}

export function writeJson(output: object): string {
  return JSON.stringify(output, function (this: Record<string, unknown>, key, value) {
    const original = this[key];
    return original instanceof Date ? original.getTime() / 1000 : value;
  });
}

export function writeJsonError({ name, message }: Ec2Error): string {
  return JSON.stringify({ __type: name, message });
}
