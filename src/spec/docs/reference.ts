import { MAX_POOLS } from "../attributes/common.ts";
import { MAX_BLOCKS } from "../reading.ts";
import { NAME_PATTERN, TABLES } from "../spec.ts";
import { type Attribute, nestedTable, type Shape, type Table, walkAttributes } from "../table.ts";

const INTRODUCTION = `# Spec reference

<!-- Generated from src/spec/attributes by npm run generate. Do not edit. -->

A spec file is YAML or JSON with a \`kind\` ([\`fleet\`](#fleet), the default, or [\`instance\`](#instance)), a \`name\` matching \`${NAME_PATTERN.source}\`, and a \`spec\`. Field names are those of Terraform's \`aws_spot_fleet_request\`.

\`\`\`yaml
kind: fleet
name: workers
spec:
  iam_fleet_role: arn:aws:iam::111122223333:role/fleet-role
  target_capacity: 2
  launch_specification:
    - ami: ami-0123456789abcdef0
      instance_type: m5.large
\`\`\`

For completion and checks in an editor, point it at [\`schema/spotkeeper.schema.json\`](../schema/spotkeeper.schema.json). \`spotkeeper validate\` also checks the rules that span fields.

## What an edit does

| On change | Meaning |
|---|---|
| in-place | The running fleet or instance is updated and keeps its id. EC2 cannot modify a \`request\` fleet, so there only \`tags\` and \`volume_tags\` are in-place, and the rest replace. |
| replace | A new one is made, and the old one is cancelled once the new one is fulfilled. |
| local | The fleet's request stays as it is. Only spotkeeper's own behaviour changes, or the scaling that it sets up. |

## Spellings that mean the same

| Value | Accepted |
|---|---|
| absent | Left out, \`null\`, \`""\`, \`[]\`, \`{}\`, or the default written out. A tag with the value \`""\` is a real tag. |
| block | An object, or a list of one object. |
| set, blocks | Any order; exact repeats count once. A single value needs no list. |
| list | \`[a, b]\` or \`"a, b"\`, in any order. A single value needs no list. |
| number, boolean | Plain or quoted. |
| choice | Any case, with or without \`-\` and \`_\`. |
| price | US dollars: \`0.05\` or \`"0.050"\`. |
| duration | \`90s\` or \`1m30s\`, in \`s\`, \`m\` and \`h\`, up to \`24h\`. |
| time | \`2040-01-31T10:00:00Z\`, \`2040-01-31 11:00 +01:00\`, \`31 Jan 2040 10:00 GMT\` or Unix time, cut to whole seconds. A time with no zone, or a date like \`01/02/2040\`, is refused. |
| user data | \`user_data\` is taken as base64 if it is valid base64 and decodes to text or gzip, or is too long or padded to be a word. Anything else, such as \`test\` or a script, is plain. \`user_data_base64\` is never guessed at. |

## Limits

A fleet has at most ${MAX_POOLS} pools (launch specifications or overrides, after lists are expanded), and no two with the same AMI or template, instance type, and subnet or zone. A spec has at most ${MAX_BLOCKS.toLocaleString("en-US")} blocks. Tag keys have at most 128 characters and values 256; keys starting with \`aws:\` or \`spotkeeper:\` are reserved.
`;

function code(value: unknown): string {
  return `\`${value}\``;
}

/** Ranges are explained where they are used, and get no section of their own. */
function isRange(table: Table): boolean {
  return "min" in table.attributes;
}

function describeShape(shape: Shape): string {
  switch (shape.type) {
    case "string":
      return shape.list ? "list" : "text";
    case "script":
      return "text";
    case "integer":
    case "number":
      if (shape.min === undefined) return shape.type;
      return `${shape.type}, ${shape.max === undefined ? `from ${shape.min}` : `${shape.min} to ${shape.max}`}`;
    case "enum":
      return shape.values.map(code).join(", ");
    case "set":
      return `set of ${shape.of.type === "enum" ? describeShape(shape.of) : `up to ${shape.max}`}`;
    case "tags":
      return `map of up to ${shape.max}`;
    case "block":
      return isRange(shape.table) ? "`{min, max}`, either optional" : `[block](#${shape.table.name})`;
    case "blocks":
      return `[blocks](#${shape.table.name})`;
    default:
      return shape.type;
  }
}

function describeDefault(attribute: Attribute): string {
  if (attribute.required) return "required";
  return attribute.default === undefined || typeof attribute.default === "object" ? "" : code(attribute.default);
}

function section(table: Table, level: string): string {
  const rows = table.entries.flatMap(([name, attribute]) =>
    Object.entries({ ...attribute.spellings, [name]: attribute }).map(([key, { doc, codec }]) =>
      [
        code(key),
        describeShape(codec.shape),
        key === name ? describeDefault(attribute) : "",
        attribute.class,
        doc,
      ].join(" | "),
    ),
  );
  const header = ["Field | Type | Default | On change | Meaning", "---|---|---|---|---"];
  return `${level} ${table.name}\n\n${[...header, ...rows].map((row) => `| ${row} |\n`).join("")}`;
}

export function referenceMarkdown(): string {
  const roots = Object.values(TABLES);
  const nested = roots.flatMap((root) => walkAttributes(root).flatMap(({ attribute }) => nestedTable(attribute) ?? []));
  const blocks = [...new Set(nested)].filter((table) => !isRange(table));
  return [
    INTRODUCTION,
    ...roots.map((table) => section(table, "##")),
    "## Blocks\n",
    ...blocks.map((table) => section(table, "###")),
  ].join("\n");
}
