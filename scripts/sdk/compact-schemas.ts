// A client's schemas are data. This evaluates them, and writes each again in the shortest form that gives it back.

import { isDeepStrictEqual } from "node:util";
import { runInThisContext } from "node:vm";
import { ec2List, errorTraits, usualXmlName } from "./expand.ts";
import { type MemberFilter, withMembers } from "./unused-members.ts";

type Schema = unknown[];
type Traits = { xmlName?: string; ec2QueryName?: string; error?: string; httpError?: number; awsQueryError?: string[] };

const STRING = /^const (\w+) = "([^"]*)";$/gm;
const SCHEMA = /^(?<declaration>(?:export )?var [\w$]+) = (?<literal>\[.*\]|\[.*\n(?: .*\n)*\]);$/gm;
const REGISTERED_ERROR = /^(export var ([\w$]+) = )__error(\d+);\n(\w+)\.registerError\(\2, (\w+)\);$/gm;
/** A string that is used this often or less is shorter written out than as a constant. */
const RARE_USES = 3;

/** In EC2's protocol a member's query name defaults to its XML name with a capital, yet nearly every member states it. */
function withoutDefaultQueryName(member: unknown): unknown {
  if (!Array.isArray(member)) return member;
  const { ec2QueryName, ...others }: Traits = member[1];
  const isDefault = ec2QueryName && others.xmlName?.replace(/^./, (first) => first.toUpperCase()) === ec2QueryName;
  return isDefault ? [member[0], others] : member;
}

function onlyXmlName(member: unknown): string | undefined {
  const { xmlName, ...others }: Traits = Array.isArray(member) ? member[1] : {};
  return Object.keys(others).length === 0 ? xmlName : undefined;
}

function shortMember(member: unknown, name: string): unknown {
  if (!Array.isArray(member)) return [member];
  const xmlName = onlyXmlName(member);
  if (xmlName === undefined) return member;
  return xmlName === usualXmlName(name) ? member[0] : [member[0], xmlName];
}

/** EC2's protocol reads the names of members and operations, but not those of structures or lists. */
function ec2Call(schema: Schema): [helper: string, ...values: unknown[]] | undefined {
  const [kind, namespace, , traits, first, members, ...required] = schema;
  if (namespace !== "com.amazonaws.ec2" || traits !== 0) return undefined;
  if (kind === 3 && Array.isArray(first) && Array.isArray(members)) {
    const short = members.map((member, index) => shortMember(withoutDefaultQueryName(member), first[index]));
    return ["ec2Structure", first, short, ...required];
  }
  const xmlName = onlyXmlName(first);
  if (kind !== 1 || !xmlName || !Array.isArray(first) || schema.length !== ec2List(0).length) return undefined;
  return xmlName === "item" ? ["ec2List", first[0]] : ["ec2List", first[0], xmlName];
}

/** The arguments of `plainErrors`, and of the function that it gives, if they make this very schema. */
function plainError([kind, , name, traits, fields, types, ...rest]: Schema): [unknown[], unknown[]] | undefined {
  if (kind !== -3 || typeof name !== "string" || !Array.isArray(fields)) return undefined;
  const { error = "", httpError, awsQueryError: [given] = [] } = traits as Traits;
  const code = given === name.replace(/Exception$/, "") || given;
  const isPlain = isDeepStrictEqual([traits, types, rest], [errorTraits(name, error, httpError, code), [0], []]);
  return isPlain ? [[fields[0], error], [httpError, code].filter((value) => value !== undefined)] : undefined;
}

/** Keys are spelt out. Computed ones could have side effects, so esbuild would keep all 700 of EC2's operations. */
function printer(constants: ReadonlyMap<string, string>): (value: unknown) => string {
  return function print(value: unknown): string {
    if (typeof value === "function") return String(value);
    if (typeof value === "string") return constants.get(value) ?? JSON.stringify(value);
    if (Array.isArray(value)) return `[${value.map(print).join(",")}]`;
    if (typeof value !== "object" || value === null) return String(value);
    return `{${Object.entries(value).map(([key, inner]) => `${JSON.stringify(key)}:${print(inner)}`)}}`;
  };
}

function commonStrings(values: unknown[], strings: RegExpExecArray[]): Map<string, string> {
  const uses = new Map<unknown, number>();
  for (const value of values.flat(4)) uses.set(value, (uses.get(value) ?? 0) + 1);
  const common = strings.filter(([, , text]) => (uses.get(text) ?? 0) > RARE_USES);
  return new Map(common.map(([, name = "", text = ""]) => [text, name]));
}

export function compactSchemas(source: string, keeps: MemberFilter): string {
  const strings = [...source.matchAll(STRING)];
  const literals = [...source.matchAll(SCHEMA)].map(({ groups }) => groups?.literal);
  const published: Schema[] = runInThisContext(`{${strings.map(([line]) => line).join("")} [${literals.join(",")}]}`);
  const schemas = published.map((schema) => withMembers(schema, keeps));
  const calls = schemas.map(ec2Call);
  const written = schemas.map((schema, index) => calls[index] ?? (plainError(schema) ? [] : schema));
  const print = printer(commonStrings(written, strings));

  let index = -1;
  const compacted = source.replace(SCHEMA, (_statement, declaration: string) => {
    const schema = schemas[++index] ?? [];
    const [helper, ...values] = calls[index] ?? [];
    if (helper) return `${declaration} = /* @__PURE__ */ __expand.${helper}(${values.map(print)});`;
    return `${declaration} = ${plainError(schema) ? `__error${index}` : print(schema)};`;
  });

  const factories = new Map<string, string>();
  const registered = compacted.replace(REGISTERED_ERROR, (_both, declaration, _name, at, registry, errorClass) => {
    const [shared = [], own = []] = plainError(schemas[Number(at)] ?? []) ?? [];
    const call = `__expand.plainErrors(${registry}, ${shared.map(print)})`;
    const definition = factories.has(call) ? "" : `const __errors${at} = ${call};`;
    if (definition) factories.set(call, `__errors${at}`);
    return `${definition}${declaration}${factories.get(call)}(${[errorClass, ...own.map(print)]});`;
  });
  return registered.replace(/(?<== )__error(\d+)(?=;)/g, (_mark, at) => print(schemas[Number(at)]));
}
