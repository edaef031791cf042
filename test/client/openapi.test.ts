import { readFileSync } from "node:fs";
import { Ajv2020 } from "ajv/dist/2020.js";
import { expect, test } from "vitest";
import { resource } from "./mock-server.ts";

const text = readFileSync(new URL("../../docs/openapi.json", import.meta.url), "utf8");
const published = JSON.parse(text);

test("every reference resolves and every operation id is unique", () => {
  const referenced = [...text.matchAll(/"\$ref": "([^"]*)"/g)].map(([, reference]) => reference);
  const declared = Object.keys(published.components.schemas).map((name) => `#/components/schemas/${name}`);
  expect(new Set(referenced)).toEqual(new Set(declared));
  const ids = text.match(/"operationId": .*/g) ?? [];
  expect(new Set(ids).size).toBe(ids.length);
});

test("its schema takes a resource and refuses an unknown phase", () => {
  const { components } = published;
  const accepts = new Ajv2020({ strict: false }).compile({ components, $ref: "#/components/schemas/Resource" });
  expect([accepts(resource()), accepts(resource({ phase: "asleep" as never }))]).toEqual([true, false]);
});
