import { readFields, writeFields } from "../ec2/fields.ts";
import type { Origin, Reading } from "../reading.ts";
import type { Attribute, Codec, Fields, Table } from "../table.ts";
import { adviceOnUnknown, namesIn } from "../unknown-field.ts";
import { compare, isBlank, isFields, join, kindOf, members, own, same, shorten } from "../values.ts";

const MAX_KEYS = 200;

function reportUnknown(table: Table, input: Fields, path: string, reading: Reading): void {
  const unknown = Object.keys(input).filter((key) => !Object.hasOwn(table.attributes, key));
  if (unknown.length === 0) return;
  const names = namesIn(table);
  if (unknown.length > MAX_KEYS) {
    reading.fault(path, `has ${unknown.length} unknown fields`);
    return;
  }
  for (const key of unknown.filter((name) => !names.includes(name) && input[name] !== undefined)) {
    const advice = adviceOnUnknown(key, table, reading.root ?? table);
    reading.fault(join(path, shorten(key, 80)), own(table.refused, key) ?? `unknown field; ${advice}`);
  }
}

function parseAttribute(name: string, attribute: Attribute, input: Fields, origin: Origin, reading: Reading): unknown {
  if (!attribute.spellings && own(input, name) === undefined) return undefined;
  let found: { key: string; value: unknown } | undefined;
  for (const [key, { codec }] of [[name, attribute] as const, ...Object.entries(attribute.spellings ?? {})]) {
    const written = own(input, key);
    const value = isBlank(written) ? undefined : codec.parse(written, join(origin.path, key), reading);
    // A spelling that was written wrongly, or left empty, is still the name to blame.
    if (!found && written !== undefined) origin.spelt.set(name, key);
    if (value === undefined) continue;
    if (found && found.value !== value) reading.fault(join(origin.path, key), `conflicts with ${found.key}; keep one`);
    found ??= { key, value };
  }
  return found?.value;
}

/** The input with the fields of the table's wrapper moved out of it. */
function unwrap({ wrapper }: Table, input: Fields, origin: Origin, reading: Reading): Fields {
  if (!wrapper) return input;
  const { [wrapper.name]: wrapped, ...outer } = input;
  const path = join(origin.path, wrapper.name);
  const [[inner, at] = [{}, path], ...more] = members(wrapped, path).filter(([member]) => !isBlank(member));
  if (!isFields(inner) || more.length > 0) {
    reading.fault(path, `must be one block of ${wrapper.holds.join(" and ")}`);
    for (const name of wrapper.holds) origin.invalid.add(name);
    return outer;
  }
  for (const [key, value] of Object.entries(inner).filter(([, each]) => !isBlank(each))) {
    const keyPath = join(at, shorten(key, 80));
    if (!wrapper.holds.includes(key)) {
      reading.fault(keyPath, `unknown field; the fields here are ${wrapper.holds.join(", ")}`);
    } else if (!isBlank(outer[key])) reading.fault(keyPath, `is also given outside ${wrapper.name}; keep one`);
    else outer[key] = value;
  }
  return outer;
}

function parseFields(table: Table, input: Fields, origin: Origin, reading: Reading): Fields {
  const written: Fields = {};
  for (const [name, attribute] of table.entries) {
    const faultsBefore = reading.faultCount;
    written[name] = parseAttribute(name, attribute, input, origin, reading);
    if (reading.faultCount > faultsBefore) origin.invalid.add(name);
    else if (attribute.required && reading.strict && written[name] === undefined) {
      reading.fault(join(origin.path, origin.spelt.get(name) ?? name), "is required");
      origin.invalid.add(name);
    }
  }
  reportUnknown(table, input, origin.path, reading);
  return written;
}

/** Puts the attributes in the table's order and gives each default its one spelling. */
function canonicalise(table: Table, written: Fields, reading: Reading): Fields {
  table.derive?.(written, reading);
  const block: Fields = {};
  for (const [name, attribute] of table.entries) {
    const value = written[name];
    if (value !== undefined && (attribute.filled || !same(value, attribute.default))) block[name] = value;
    else if (attribute.filled) block[name] = copyOf(attribute.default);
  }
  if (!isBlank(block)) return block;
  // A default that EC2 does not share is a request, so a block that holds nothing else must not vanish.
  for (const [name, { sendDefault }] of table.entries) {
    if (sendDefault && written[name] !== undefined) block[name] = written[name];
  }
  return block;
}

function copyOf(value: unknown): unknown {
  return Array.isArray(value) ? [...value] : isFields(value) ? { ...value } : value;
}

/** One block in canonical form. After a fault it lacks the attributes that could not be read. */
export function parseBlock(table: Table, input: unknown, path: string, reading: Reading): Fields | undefined {
  if (!isFields(input)) return reading.fault(path, `must be an object, not ${kindOf(input)}`);
  if (!reading.admit(1, path)) return undefined;
  if (reading.source === "ec2") return canonicalise(table, readFields(table, input, path, reading), reading);
  reading.root ??= table;
  const origin: Origin = { path, invalid: new Set(), spelt: new Map() };
  const block = canonicalise(
    table,
    parseFields(table, unwrap(table, input, origin, reading), origin, reading),
    reading,
  );
  reading.origins.set(block, origin);
  return block;
}

/** A block that occurs once. Terraform's JSON writes it as a list of one. */
export function block<T>(table: Table<T>): Codec<T> {
  return {
    shape: { type: "block", table },
    parse(input, path, reading): T | undefined {
      if (Array.isArray(input) && input.length > 1) {
        return reading.fault(path, `must be one block, not a list of ${input.length}`);
      }
      const [member, at = path] = members(input, path)[0] ?? [];
      const parsed = isBlank(member) ? undefined : parseBlock(table, member, at, reading);
      return isBlank(parsed) ? undefined : (parsed as T);
    },
    toEc2: (value, context) => writeFields(table, value as Fields, context),
  };
}

/** One entry for each instance type, subnet or zone of a list, which is how EC2 describes them. */
function expandLists(table: Table, entry: Fields, path: string, reading: Reading): Fields[] {
  const origin = reading.origins.get(entry);
  let entries = [entry];
  for (const [name, attribute] of table.entries) {
    const { codec } = own(attribute.spellings, origin?.spelt.get(name) ?? name) ?? attribute;
    const value = entry[name];
    if (codec.shape.type !== "string" || !codec.shape.list || typeof value !== "string") continue;
    const items = value.split(",");
    if (items.length === 1) continue;
    if (!reading.admit(entries.length * items.length, path)) return [];
    entries = entries.flatMap((each) => items.map((item) => ({ ...each, [name]: item })));
  }
  if (origin) for (const each of entries) reading.origins.set(each, origin);
  return entries;
}

/** Sorted, and without exact repeats. */
function asSet(entries: readonly Fields[]): Fields[] | undefined {
  const byJson = new Map(entries.toReversed().map((entry) => [JSON.stringify(entry), entry]));
  const sorted = [...byJson].sort(([left], [right]) => compare(left, right)).map(([, entry]) => entry);
  return sorted.every(isBlank) ? undefined : sorted;
}

/** The canonical form of a repeated block whose entries were put together from values that are already parsed. */
export function rebuiltBlocks(
  table: Table,
  entries: readonly (readonly [Fields, Origin | undefined])[],
  reading: Reading,
): Fields[] | undefined {
  return asSet(
    entries.flatMap(([written, origin]) => {
      const entry = canonicalise(table, written, reading);
      if (origin) reading.origins.set(entry, origin);
      return expandLists(table, entry, origin?.path ?? "", reading);
    }),
  );
}

/** A repeated block, which is a set. */
export function blocks<T>(table: Table<T>, max: number): Codec<T[]> {
  return {
    shape: { type: "blocks", table, max },
    parse(input, path, reading): T[] | undefined {
      if (reading.strict && Array.isArray(input) && input.length > max) {
        return reading.fault(path, `has ${input.length} entries; the limit is ${max}`);
      }
      const given = members(input, path);
      if (given.every(([member]) => isBlank(member))) return undefined;
      const entries = given.flatMap(([member, at]) => {
        if (isBlank(member) && (!isFields(member) || !table.mayBeEmpty)) return [];
        const entry = parseBlock(table, member, at, reading);
        return entry ? expandLists(table, entry, at, reading) : [];
      });
      return asSet(entries) as T[] | undefined;
    },
    toEc2: (value, context) => value.map((entry) => writeFields(table, entry as Fields, context)),
  };
}
