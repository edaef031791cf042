// Moves the attributes of one table between the canonical form and EC2's shapes.
import type { Reading } from "../reading.ts";
import type { Codec, Ec2Context, Fields, Mapping, Table } from "../table.ts";
import { isBlank, isFields, join, kindOf, own, shorten } from "../values.ts";

const INEXPRESSIBLE = "has no equivalent in a spotkeeper spec";

// Only the tables' own paths get here, and a scan reads each of them for thousands of fleets.
const splitPaths = new Map<string, string[]>();

export function getAt(source: unknown, path: string): unknown {
  let keys = splitPaths.get(path);
  if (!keys) {
    keys = path.split(".");
    splitPaths.set(path, keys);
  }
  let value = source;
  for (const key of keys) value = isFields(value) ? value[key] : undefined;
  return value;
}

/** The object at a dotted path, made if it is not there yet. */
function objectAt(target: Fields, keys: string[]): Fields {
  return keys.reduce((parent, key) => {
    parent[key] ??= {};
    return parent[key] as Fields;
  }, target);
}

export function setAt(target: Fields, path: string, value: unknown): void {
  const keys = path.split(".");
  const last = keys.pop() ?? path;
  objectAt(target, keys)[last] = value;
}

export function writeFields(table: Table, block: Fields, context: Ec2Context): Fields {
  const request: Fields = {};
  for (const [name, attribute] of table.entries) {
    const { ec2, codec, within } = attribute;
    const value = block[name] ?? (attribute.sendDefault && attribute.default);
    if (ec2 === null || isBlank(value) || attribute.sendIf?.(block) === false) continue;
    const mapping: Mapping = typeof ec2 === "string" ? { path: ec2 } : ec2;
    const target = within ? objectAt(request, [within]) : request;
    const sent = codec.toEc2 ? codec.toEc2(value, context) : Array.isArray(value) ? [...value] : value;
    if (mapping.write) mapping.write(sent, target, block, context);
    else setAt(target, mapping.path, sent);
  }
  return request;
}

export function readValue(codec: Codec<unknown>, value: unknown, path: string, reading: Reading): unknown {
  return isBlank(value) ? undefined : codec.parse(value, path, reading);
}

/** The EC2 keys that are accounted for: wholly, at one value only, or key by key below. */
export type Claims = Map<string, true | { neutral: string } | Claims>;

export function claimsOf(paths: readonly string[], neutral: Fields = {}): Claims {
  const root: Claims = new Map();
  const add = (claims: Claims, [key = "", ...rest]: string[], claim: true | { neutral: string }): void => {
    if (rest.length === 0) {
      claims.set(key, claim);
      return;
    }
    const existing = claims.get(key);
    const below: Claims = existing instanceof Map ? existing : new Map();
    claims.set(key, below);
    add(below, rest, claim);
  };
  for (const path of paths) add(root, path.split("."), true);
  for (const [path, value] of Object.entries(neutral)) add(root, path.split("."), { neutral: String(value) });
  return root;
}

/** Empty all the way down, as in `{Placement: {GroupName: ""}}`. */
function isHollow(value: unknown, depth = 4): boolean {
  if (isBlank(value)) return true;
  const isContainer = Array.isArray(value) || isFields(value);
  return isContainer && depth > 0 && Object.values(value).every((inner) => isHollow(inner, depth - 1));
}

export function reportUnclaimed(source: Fields, claims: Claims, path: string, reading: Reading): void {
  for (const key of Object.keys(source)) {
    const claim = claims.get(key);
    const value = source[key];
    if (claim === true || isHollow(value)) continue;
    const at = join(path, shorten(key, 80));
    if (!(claim instanceof Map)) {
      const isNeutral = claim && typeof value !== "object" && String(value).toLowerCase() === claim.neutral;
      if (!isNeutral) reading.fault(at, INEXPRESSIBLE);
    } else if (isFields(value)) reportUnclaimed(value, claim, at, reading);
    else reading.fault(at, `must be an object, not ${kindOf(value)}`);
  }
}

const tableClaims = new Map<Table, Claims>();

function claimsOfTable(table: Table): Claims {
  const known = tableClaims.get(table);
  if (known) return known;
  const paths = table.entries.flatMap(([, { ec2, within = "" }]) => {
    const keys = ec2 === null ? [] : typeof ec2 === "string" ? [ec2] : [ec2.path, ...(ec2.claims ?? [])];
    return keys.map((key) => join(within, key));
  });
  const claims = claimsOf([...paths, ...(table.outputOnly ?? [])], table.neutral);
  tableClaims.set(table, claims);
  return claims;
}

export function readFields(table: Table, answer: Fields, answerPath: string, reading: Reading): Fields {
  const written: Fields = {};
  for (const [name, { ec2, codec, within, required }] of table.entries) {
    if (ec2 === null) continue;
    const source = within ? own(answer, within) : answer;
    const path = within ? join(answerPath, within) : answerPath;
    const key = typeof ec2 === "string" ? ec2 : ec2.path;
    const faultsBefore = reading.faultCount;
    const value =
      typeof ec2 !== "string" && ec2.read
        ? ec2.read(isFields(source) ? source : {}, path, reading, codec)
        : readValue(codec, getAt(source, key), join(path, key), reading);
    if (value !== undefined) written[name] = value;
    else if (required && reading.faultCount === faultsBefore) {
      reading.fault(join(path, key), `is missing, and a spec needs it as ${name}`);
    }
  }
  reportUnclaimed(answer, claimsOfTable(table), answerPath, reading);
  return written;
}
