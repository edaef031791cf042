import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { Readable } from "node:stream";
import fc from "fast-check";
import { expect, test } from "vitest";
import { stringify } from "yaml";
import { loadSpecFiles } from "../../src/files/load.ts";
import { parseSpec } from "../../src/spec/index.ts";
import { workspace } from "../files/workspace.ts";
import { damaged, expectNoHarm, garbled, runs, validSpec } from "./mutations.ts";

const document = fc
  .constantFrom("fleet", "instance")
  .chain((kind) => validSpec(kind).map((spec) => ({ kind, name: "web", spec })));

const FORMATS = [
  { name: "web.yaml", write: (value: object) => stringify(value) },
  { name: "web.json", write: (value: object) => JSON.stringify(value, null, 2) },
];

async function expectResultsOrFaults(name: string, contents: fc.Arbitrary<string | Buffer>) {
  const file = join(workspace(), name);
  const outcomes = new Set<string>();
  await fc.assert(
    fc.asyncProperty(contents, async (content) => {
      writeFileSync(file, content);
      const { documents, faults } = await loadSpecFiles([file], Readable.from([]));
      expectNoHarm(faults.map(({ message }) => message));
      for (const fault of faults) {
        expect(fault.file).toBe(file);
        expect(fault.line ?? 1).toBeGreaterThan(0);
      }
      outcomes.add(faults.length > 0 ? "refused" : "read");
      if (faults.length > 0) return;
      expect(documents).not.toEqual([]);
      // What passes here is sent as JSON, and the API must read it the same way.
      for (const { kind, spec } of documents) {
        expect(parseSpec(kind, JSON.parse(JSON.stringify(spec)))).toEqual({ ...parseSpec(kind, spec), ok: true });
      }
    }),
    runs(250),
  );
  expect(outcomes).toEqual(new Set(["read", "refused"]));
}

test.each(FORMATS)("$name with damaged values is read, or refused with its faults", ({ name, write }) =>
  expectResultsOrFaults(name, damaged(document).map(write)),
);

test.each(FORMATS)("$name with garbled text is read, or refused with its faults", ({ name, write }) =>
  expectResultsOrFaults(name, garbled(document.map(write))),
);
