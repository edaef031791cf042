// Says what the SDK's generated code says, in fewer bytes. Code of a shape that is not recognised is left as it is.
// test/deploy/compact-sdk.test.ts compares the result with the SDK as published.
import { readFile } from "node:fs/promises";
import type { Plugin, PluginBuild } from "esbuild";
import { groupBy } from "../src/lib/collections.ts";

const RARE_USES = 3;

const ERROR_CLASS = new RegExp(
  [
    String.raw`export class (?<name>\w+) extends __BaseException \{`,
    String.raw`static shapeId = "(?<namespace>[\w.]+)#\k<name>";`,
    String.raw`name = "\k<name>";`,
    String.raw`\$fault = "(?<fault>\w+)";`,
    String.raw`(?<declared>(?:\w+;\s+)*)constructor\(opts\) \{`,
    String.raw`super\(\{\s+name: "\k<name>",\s+\$fault: "\k<fault>",\s+\.\.\.opts,\s+\}\);`,
    String.raw`Object\.setPrototypeOf\(this, \k<name>\.prototype\);`,
    String.raw`(?:this\.(?<field>\w+) = opts\.\k<field>;\s+)*\}`,
    String.raw`\}`,
  ].join(String.raw`\s+`),
  "g",
);

const ERROR_FACTORY = `
function __errorClass(namespace, name, fault, ...fields) {
  return class ServiceError extends __BaseException {
    static shapeId = namespace + "#" + name;
    name = name;
    $fault = fault;
    constructor(opts) {
      super({ name, $fault: fault, ...opts });
      Object.setPrototypeOf(this, ServiceError.prototype);
      for (const field of fields) this[field] = opts[field];
    }
  };
}`;

function stringConstantsIn(source: string): Map<string, string> {
  const found = [...source.matchAll(/^const (_\w+) = "([^"]*)";$/gm)];
  return new Map(found.map(([, name = "", text = ""]) => [name, text]));
}

/**
 * Schemas use computed keys, as in `{[_xN]: _k}`. Those could have side effects, so esbuild would keep all 700 of EC2's
 * operations in every bundle. With the keys spelt out it keeps those that are used.
 */
function withPlainKeys(source: string, strings: ReadonlyMap<string, string>): string {
  return source.replace(/\[(_\w+)\]:/g, (key, name: string) => (strings.has(name) ? `"${strings.get(name)}":` : key));
}

/** In EC2's protocol a member's query name defaults to its XML name with a capital, yet nearly every member states it. */
function withoutDefaultQueryNames(source: string, strings: ReadonlyMap<string, string>): string {
  const names = /"ec2QueryName": `(\w+)`,\s+("xmlName": (_\w+))/g;
  return source.replace(names, (both, queryName: string, xmlTrait: string, constant: string) =>
    strings.get(constant)?.replace(/^./, (first) => first.toUpperCase()) === queryName ? xmlTrait : both,
  );
}

/** Every string has a constant, which is longer than the string alone unless it is used often. */
function withRareStringsInline(source: string, strings: ReadonlyMap<string, string>): string {
  const use = /(?<=[[ ])_\w+(?=[,\]\n]| \})/g;
  const uses = groupBy(source.match(use) ?? [], (name) => name);
  const isRare = (name: string): boolean => strings.has(name) && (uses.get(name)?.length ?? 0) <= RARE_USES;
  return source.replace(use, (name) => (isRare(name) ? `"${strings.get(name)}"` : name));
}

function compactSchemas(source: string): string {
  const strings = stringConstantsIn(source);
  return withRareStringsInline(withoutDefaultQueryNames(withPlainKeys(source, strings), strings), strings);
}

/** A client registers every error of its service, so none can be pruned. They differ only in their names and fields. */
function compactErrors(source: string): string {
  const compacted = source.replace(ERROR_CLASS, (...match: unknown[]) => {
    const { name, namespace, fault, declared = "" } = match.at(-1) as Record<string, string | undefined>;
    const values = [namespace, name, fault, ...(declared.match(/\w+/g) ?? [])].map((text) => `"${text}"`);
    return `export const ${name} = /* @__PURE__ */ __errorClass(${values.join(", ")});`;
  });
  return compacted === source ? source : compacted + ERROR_FACTORY;
}

export const compactSdk: Plugin = {
  name: "compact-sdk",
  setup(build: PluginBuild): void {
    build.onLoad({ filter: /@aws-sdk[\\/].*[\\/]schemas_\d+\.js$/ }, async ({ path }) => ({
      contents: compactSchemas(await readFile(path, "utf8")),
    }));
    build.onLoad({ filter: /@aws-sdk[\\/].*[\\/]models[\\/]errors\.js$/ }, async ({ path }) => ({
      contents: compactErrors(await readFile(path, "utf8")),
    }));
    // A client imports its whole manifest, for the version in its user agent.
    build.onLoad({ filter: /@aws-sdk[\\/]client-[\w-]+[\\/]package\.json$/ }, async ({ path }) => {
      const { version }: { version: string } = JSON.parse(await readFile(path, "utf8"));
      return { contents: JSON.stringify({ version }), loader: "json" };
    });
  },
};
