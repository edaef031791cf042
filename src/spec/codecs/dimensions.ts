import type { Reading } from "../reading.ts";
import type { Codec, Fields } from "../table.ts";
import { compare, isBlank, isFields, join, members, shorten } from "../values.ts";
import { text } from "./scalars.ts";

const MAX_DIMENSIONS = 30;
const EXPECTED = 'must be a map such as {"QueueName": "jobs"}, or a list of {name, value}';
const dimensionName = text({ pattern: ".{1,255}", expected: "at most 255 characters" });
const dimensionValue = text({ pattern: ".{1,1024}", expected: "at most 1024 characters" });

function isPair(input: unknown, keys = "name,value"): input is Fields {
  return isFields(input) && Object.keys(input).sort().join() === keys;
}

function entriesOf(input: unknown, path: string, reading: Reading): [name: unknown, value: unknown, path: string][] {
  if (isFields(input) && !isPair(input)) {
    return Object.entries(input).map(([name, value]) => [name, value, join(path, shorten(name, 255))]);
  }
  return members(input, path).flatMap(([pair, at]): [unknown, unknown, string][] => {
    if (isPair(pair)) return [[pair.name, pair.value, at]];
    if (isPair(pair, "Name,Value")) return [[pair.Name, pair.Value, at]];
    return isBlank(pair) ? [] : (reading.fault(at, EXPECTED) ?? []);
  });
}

/** A CloudWatch metric's dimensions. Terraform writes an alarm's as a map and a policy's as a list; both are read. */
export const dimensions: Codec<Record<string, string>> = {
  shape: { type: "tags", max: MAX_DIMENSIONS, pairs: true },
  parse(input, path, reading): Record<string, string> | undefined {
    const given = entriesOf(input, path, reading).filter(([, value]) => value !== null && value !== undefined);
    if (reading.strict && given.length > MAX_DIMENSIONS) {
      return reading.fault(path, `has ${given.length} dimensions; the limit is ${MAX_DIMENSIONS}`);
    }
    const found = new Map<string, string>();
    for (const [writtenName, writtenValue, at] of given) {
      const faultsBefore = reading.faultCount;
      const name = dimensionName.parse(writtenName, at, reading);
      const value = dimensionValue.parse(
        typeof writtenValue === "boolean" ? `${writtenValue}` : writtenValue,
        at,
        reading,
      );
      if (reading.faultCount > faultsBefore) continue;
      if (name === undefined || value === undefined) reading.fault(at, "a dimension needs a name and a value");
      else if ((found.get(name) ?? value) !== value) reading.fault(at, `gives ${name} a second value; keep one`);
      else found.set(name, value);
    }
    const map = Object.fromEntries([...found].sort(([left], [right]) => compare(left, right)));
    // As a map, these two would be read back as one dimension.
    if (isPair(map)) return reading.fault(path, "cannot be just the two dimensions `name` and `value`");
    return found.size > 0 ? map : undefined;
  },
  toEc2: (map) => Object.entries(map).map(([Name, Value]) => ({ Name, Value })),
};
