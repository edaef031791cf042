// A client registers every error of its service, so none can be pruned. They differ only in their names and fields.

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

export function compactErrors(source: string): string {
  const factories = new Set<string>();
  return source.replace(ERROR_CLASS, (...match: unknown[]) => {
    const { name, namespace = "", fault, declared = "" } = match.at(-1) as Record<string, string | undefined>;
    const factory = `__${namespace.replaceAll(".", "_")}_${fault}`;
    const definition = factories.has(factory)
      ? ""
      : `const ${factory} = /* @__PURE__ */ __expand.errorClasses(__BaseException, "${namespace}", "${fault}");`;
    factories.add(factory);
    const names = [name, ...(declared.match(/\w+/g) ?? [])].map((text) => `"${text}"`);
    return `${definition}export const ${name} = /* @__PURE__ */ ${factory}(${names.join(", ")});`;
  });
}
