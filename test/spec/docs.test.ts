import { readFileSync } from "node:fs";
import { Ajv } from "ajv";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { edits, fleet, launch, respellings } from "./samples.ts";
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

test.each([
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
