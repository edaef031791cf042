import fc from "fast-check";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { parseDocuments } from "../../src/files/documents.ts";
import { decodeText } from "../../src/files/text.ts";
import { toYaml } from "../../src/files/write.ts";

const pieces = [
  "\n",
  "\r\n",
  " ",
  "\t",
  "#",
  ": ",
  "---",
  "...",
  "<<",
  "'",
  '"',
  "\\",
  "a",
  "0",
  "1e3",
  "no",
  "é",
  "\x1b",
  "\x85",
  "\u202e",
  "\ufeff",
  "2030-01-02",
];
const awkward = fc.string({ unit: fc.constantFrom(...pieces), maxLength: 8 });

test("written YAML reads back exactly, here and in a YAML 1.1 parser, and holds no control character", () => {
  const property = fc.property(awkward, awkward, awkward, (key, value, script) => {
    const spec = { tags: { [key]: value }, launch_specification: [{ user_data: script }], user_data: script };
    const file = { kind: "fleet", name: "007", spec } as const;
    const text = toYaml([file, file]);
    const { documents, faults } = parseDocuments("a.yaml", decodeText("a.yaml", Buffer.from(text)));
    expect(faults).toEqual([]);
    expect(documents.map(({ kind, name, spec }) => ({ kind, name, spec }))).toEqual([file, file]);
    expect(parse(toYaml([file]), { version: "1.1" }).spec.launch_specification).toEqual(spec.launch_specification);
    expect(text).not.toMatch(/[^\P{Cc}\n\t]|\u202e/u);
  });
  fc.assert(property, { seed: 1, numRuns: 1500 });
});

test("a script is written as a readable block", () => {
  const text = toYaml([{ kind: "instance", name: "a", spec: { user_data: "#!/bin/sh\necho hi\n" } }]);
  expect(text).toBe("kind: instance\nname: a\nspec:\n  user_data: |\n    #!/bin/sh\n    echo hi\n");
});
