import { readFileSync } from "node:fs";
import { Ajv } from "ajv";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { edits, fleet, launch, respellings, withValue } from "./samples.ts";
import { faultsOf, launching, parsed } from "./support.ts";

const read = (path: string) => readFileSync(new URL(`../../${path}`, import.meta.url), "utf8");
const validate = new Ajv({ strictRequired: false }).compile(JSON.parse(read("schema/spotkeeper.schema.json")));

test("the schema accepts every spelling the parser accepts, and every canonical form", () => {
  const refused = [...edits, ...respellings].filter(({ kind, before, after }) =>
    [before, after, parsed(kind, after).spec].some((spec) => !validate({ kind, name: "web", spec })),
  );
  expect(refused.map(({ name }) => name)).toEqual([]);
  expect(validate({ name: "web", spec: launching({ user_data_file: "boot.sh" }) })).toBe(true);
});

test("the schema accepts variables, guards, and a reference in place of any value or list item", () => {
  const reference = `\${var.x}`;
  const variables = { x: { default: [1], description: "Anything" }, y: {}, z: null };
  const envelope = { name: `web-${reference}`, account: 12345678901, region: reference, variables, "x-base": {} };
  const refused = edits.filter(({ kind, attribute, after }) =>
    [withValue(after, attribute, reference), reference].some((spec) => !validate({ ...envelope, kind, spec })),
  );
  expect(refused.map(({ name }) => name)).toEqual([]);
  expect(validate({ ...envelope, spec: launching({ subnet_id: [reference, "subnet-a"] }) })).toBe(true);
});

test.each([
  ["a variable that is not a block", { name: "web", variables: { env: "dev" }, spec: fleet }],
  ["a zone as the region", { name: "web", region: "us-east-1a", spec: fleet }],
  ["a bad name", { name: "-web", spec: fleet }],
  ["an instance's spec as a fleet", { name: "web", spec: launch }],
  ["a fleet's spec as an instance", { kind: "instance", name: "web", spec: fleet }],
  ["an unknown field", { name: "web", spec: launching({ amis: "ami-1" }) }],
  ["a missing AMI", { name: "web", spec: launching({ ami: null }) }],
  ["a missing instance type", { name: "web", spec: launching({ instance_type: null, instance_types: [] }) }],
  ["a wrong choice", { name: "web", spec: { ...fleet, fleet_type: "instant" } }],
  ["a capacity out of range", { name: "web", spec: { ...fleet, target_capacity: -1 } }],
])("the schema refuses %s", (_what, file) => {
  expect(validate(file)).toBe(false);
});

test("the reference's example is valid, and its links lead to its own sections", () => {
  const reference = read("docs/reference.md");
  expect(faultsOf(parse(/```yaml\n([^`]+)/.exec(reference)?.[1] ?? "").spec)).toEqual([]);
  for (const [, anchor] of reference.matchAll(/\]\(#(\w+)\)/g)) expect(reference).toContain(`# ${anchor}\n`);
});
