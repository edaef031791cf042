// The schema is as lenient as the parser, so an editor never flags a file that works. Cross-field rules are not in it.
import { ACCOUNT_FORMAT, REGION_FORMAT, VARIABLE_NAME } from "../envelope.ts";
import { NAME_PATTERN, TABLES } from "../spec.ts";
import { fold } from "../suggest.ts";
import { type Attribute, nestedTable, type Shape, type Table, walkAttributes } from "../table.ts";

type Schema = Record<string, unknown>;

const QUOTED_NUMBER = { type: "string", pattern: String.raw`^\s*[+-]?(\d+(\.\d*)?|\.\d+)([eE][+-]?\d+)?\s*$` };
const BLANK = {
  description: "The same as leaving the field out.",
  anyOf: [
    { type: "null" },
    { type: "string", pattern: String.raw`^\s*$` },
    { type: "array", maxItems: 0 },
    { type: "object", maxProperties: 0 },
  ],
};

const REFERENCE = {
  description: "Filled in from `variables`.",
  type: "string",
  pattern: String.raw`\$\{\s*var\.${VARIABLE_NAME}\s*\}`,
};
const VARIABLES = {
  description: "Values that --var and --var-file can set. Only with this block are references to them replaced.",
  anyOf: [
    { type: "null" },
    {
      type: "object",
      propertyNames: { type: "string", pattern: `^${VARIABLE_NAME}$` },
      additionalProperties: {
        anyOf: [
          { type: "null" },
          {
            type: "object",
            properties: { default: { description: "Without one, the variable must be given." }, description: {} },
            additionalProperties: false,
          },
        ],
      },
    },
  ],
};

function ref(name: string): Schema {
  return { $ref: `#/definitions/${name}` };
}

/** Any of the words, in any case and with any separators. JSON Schema patterns have no flags. */
function loosely(words: readonly string[]): Schema {
  const gap = String.raw`[\s_-]*`;
  const spell = (word: string): string =>
    [...fold(word)].map((letter) => (/\d/.test(letter) ? letter : `[${letter}${letter.toUpperCase()}]`)).join(gap);
  return { type: "string", pattern: `^${gap}(${words.map(spell).join("|")})${gap}$` };
}

function textSchema(pattern: string | undefined, isList: boolean | undefined): Schema {
  if (pattern === undefined) return { anyOf: [{ type: "string" }, { type: "integer" }] };
  const whole = isList ? String.raw`^[\s,]*(${pattern})([\s,]+(${pattern}))*[\s,]*$` : String.raw`^\s*(${pattern})\s*$`;
  const written = { type: "string", pattern: whole };
  return new RegExp(whole).test("1") ? { anyOf: [written, { type: "integer" }] } : written;
}

function orReference(...choices: Schema[]): Schema {
  return { anyOf: [...choices, ref("reference")] };
}

function oneOrMany(item: Schema, maxItems?: number): Schema {
  return { anyOf: [item, { type: "array", items: orReference(item, ref("blank")), maxItems }] };
}

function shapeSchema(shape: Shape): Schema {
  switch (shape.type) {
    case "string":
      return shape.list ? oneOrMany(textSchema(shape.pattern, true)) : textSchema(shape.pattern, false);
    case "integer":
    case "number":
      return { anyOf: [{ type: shape.type, minimum: shape.min, maximum: shape.max }, QUOTED_NUMBER] };
    case "price":
      return { anyOf: [{ type: "number", exclusiveMinimum: 0 }, QUOTED_NUMBER] };
    case "boolean":
      return ref("boolean");
    case "enum":
      return { anyOf: [{ enum: shape.values }, loosely(shape.values)] };
    case "time":
      return { anyOf: [{ type: "string" }, { type: "number" }] };
    case "duration":
      return { type: "string", pattern: String.raw`^\s*(\d[\d\s.]*[hmsHMS]\s*)+$` };
    case "script":
      return { type: "string" };
    case "set":
      return oneOrMany(shapeSchema(shape.of));
    case "tags":
      return shape.pairs
        ? { anyOf: [ref("tags"), { type: "array", items: orReference(ref("tags"), ref("blank")) }] }
        : ref("tags");
    case "block":
      return oneOrMany(ref(shape.table.name), 1);
    case "blocks":
      return oneOrMany(ref(shape.table.name), shape.max);
  }
}

const EFFECT = {
  "in-place": "An edit is made in place.",
  replace: "An edit forces a replacement.",
  local: "An edit leaves the EC2 request as it is.",
};

function attributeSchema(attribute: Attribute, { doc, codec }: Pick<Attribute, "doc" | "codec">): Schema {
  const written = shapeSchema(codec.shape);
  const mayBeBlank = !attribute.required || attribute.spellings !== undefined;
  return {
    description: nestedTable(attribute) ? doc : `${doc} ${EFFECT[attribute.class]}`,
    default: attribute.default,
    ...orReference(...((written.anyOf as Schema[] | undefined) ?? [written]), ...(mayBeBlank ? [ref("blank")] : [])),
  };
}

function given(key: string): Schema {
  return { required: [key], properties: { [key]: { not: ref("blank") } } };
}

function tableSchema(table: Table): Schema {
  const properties = table.entries.flatMap(([name, attribute]) =>
    Object.entries({ ...attribute.spellings, [name]: attribute }).map(([key, spelling]) => [
      key,
      attributeSchema(attribute, spelling),
    ]),
  );
  if (table.wrapper) {
    const held = properties.filter(([key]) => table.wrapper?.holds.includes(String(key)));
    const inner = { type: "object", properties: Object.fromEntries(held), additionalProperties: false };
    properties.push([table.wrapper.name, orReference(oneOrMany(inner, 1), ref("blank"))]);
  }
  const required = table.entries.filter(([, attribute]) => attribute.required);
  const plain = required.flatMap(([name, { spellings }]) => (spellings ? [] : [name]));
  const spelt = required.flatMap(([name, { spellings }]) =>
    spellings ? [{ anyOf: [name, ...Object.keys(spellings)].map((key) => given(key)) }] : [],
  );
  return {
    type: "object",
    properties: Object.fromEntries(properties),
    required: plain.length > 0 ? plain : undefined,
    allOf: spelt.length > 0 ? spelt : undefined,
    additionalProperties: false,
  };
}

/** A draft-07 schema for a whole spec file. The specs themselves are `definitions.fleet` and `definitions.instance`. */
export function specFileSchema(): Schema {
  const tables = Object.values(TABLES).flatMap((root) => [
    root,
    ...walkAttributes(root).flatMap(({ attribute }) => nestedTable(attribute) ?? []),
  ]);
  const specIs = (name: string): Schema => ({ properties: { spec: orReference(ref(name)) } });
  return {
    $schema: "http://json-schema.org/draft-07/schema#",
    title: "spotkeeper spec file",
    type: "object",
    properties: {
      $schema: { type: "string" },
      kind: { description: "A Spot Fleet or a single Spot instance.", enum: Object.keys(TABLES), default: "fleet" },
      name: {
        description: "The resource's name.",
        ...orReference(textSchema(NAME_PATTERN.source.slice(1, -1), false)),
      },
      account: {
        description: "The file is refused in any other account.",
        ...orReference(textSchema(ACCOUNT_FORMAT, false), { type: "integer" }),
      },
      region: {
        description: "The file is refused in any other region.",
        ...orReference(textSchema(REGION_FORMAT, false)),
      },
      variables: VARIABLES,
      spec: { description: "What should be running." },
    },
    patternProperties: { "^x-": { description: "A place for anchors." } },
    required: ["name", "spec"],
    additionalProperties: false,
    if: { properties: { kind: { const: "instance" } }, required: ["kind"] },
    // biome-ignore lint/suspicious/noThenProperty: a JSON Schema keyword
    then: specIs("instance"),
    else: specIs("fleet"),
    definitions: {
      ...Object.fromEntries(tables.map((table) => [table.name, tableSchema(table)])),
      blank: BLANK,
      reference: REFERENCE,
      boolean: { anyOf: [{ type: "boolean" }, loosely(["true", "false"])] },
      tags: {
        type: "object",
        additionalProperties: {
          anyOf: [{ type: "string" }, { type: "number" }, { type: "boolean" }, { type: "null" }],
        },
      },
    },
  };
}
