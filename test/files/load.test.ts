import { join } from "node:path";
import { Readable } from "node:stream";
import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { formatFault } from "../../src/files/fault.ts";
import { loadSpecFiles } from "../../src/files/load.ts";
import { fleetYaml, workspace } from "./workspace.ts";

async function load(files: Parameters<typeof workspace>[0], paths = Object.keys(files ?? {}), stdin = "") {
  const directory = workspace(files);
  const { documents, faults, warnings } = await loadSpecFiles(
    paths.map((path) => (path === "-" ? path : join(directory, path))),
    Readable.from([stdin]),
  );
  return {
    names: documents.map(({ kind, name }) => `${kind}/${name}`),
    specs: documents.map(({ spec }) => spec),
    faults: faults.map((fault) => formatFault(fault).replaceAll(`${directory}/`, "")),
    warnings,
  };
}

const one = (text: string | Uint8Array) => load({ "a.yaml": text });
const script = (written: string) => fleetYaml({ more: `      user_data: ${written}\n` });
const starting = (...prefixes: string[]) =>
  prefixes.map((prefix) => expect.toSatisfy((text: string) => text.startsWith(prefix), prefix));

describe("as people save files", () => {
  const clean = fleetYaml({ more: "      user_data: |\n        #!/bin/sh\n        echo é\n" });
  const json = JSON.stringify(parse(clean), null, "\t");

  test.each([
    ["a byte order mark", `\uFEFF${clean}`],
    ["CRLF", clean.replaceAll("\n", "\r\n")],
    ["CR", clean.replaceAll("\n", "\r")],
    ["UTF-16LE", Buffer.from(`\uFEFF${clean}`, "utf16le")],
    ["UTF-16BE", Buffer.from(`\uFEFF${clean}`, "utf16le").swap16()],
    ["U+FFFD in a comment", `# \uFFFD\n${clean}`],
    ["U+FFFD in a comment, in UTF-16", Buffer.from(`\uFEFF# \uFFFD\n${clean}`, "utf16le")],
    ["empty documents around it", `---\n# nothing\n---\n${clean}---\n`],
    ["a script folded by a YAML writer", script(">\n        #!/bin/sh\n\n        echo\n        é")],
    ["a script quoted by a YAML writer", script("'#!/bin/sh\n\n        echo é\n\n        '")],
    ["JSON with tabs", json],
    ["a JSON list", `[${json}]`],
  ])("%s reads like the clean file", async (_, content) => {
    expect(await one(content)).toEqual({ ...(await one(clean)), faults: [] });
  });

  test.each([
    ["UTF-16LE", Buffer.from(clean, "utf16le")],
    ["UTF-16BE", Buffer.from(clean, "utf16le").swap16()],
    ["UTF-16 that is all ASCII", Buffer.from(fleetYaml(), "utf16le")],
  ])("%s without a mark is refused, with the cause and the fix", async (_, content) => {
    expect((await one(content)).faults).toEqual([
      expect.stringMatching(/^a\.yaml: .*UTF-16 without a byte order mark; save the file as UTF-8$/),
    ]);
  });

  test("UTF-16 that is cut short is refused", async () => {
    const { faults } = await one(Buffer.from(`\uFEFF${clean}`, "utf16le").subarray(0, -1));
    expect(faults).toEqual([expect.stringContaining("not valid UTF-16LE")]);
  });

  test("another encoding is refused at its line", async () => {
    expect((await one(Buffer.from(clean, "latin1"))).faults).toEqual(starting("a.yaml:10: this is not valid UTF-8"));
  });
});

test.each(["0.050", "1e3", "007", "0x1F", "1.10", "12345678901234567890", "True", "no", "2030-01-02", "12:30", ".inf"])(
  "the tag value %s keeps its spelling, under a YAML 1.1 directive too",
  async (value) => {
    const { specs, faults } = await one(`%YAML 1.1\n---\n${fleetYaml({ more: `  tags:\n    ${value}: ${value}` })}`);
    expect([faults, specs[0]?.tags]).toEqual([[], { [value]: value }]);
  },
);

test("a name, a price, a capacity and a time need no quotes", async () => {
  const more = "  spot_price: 0.050\n  valid_until: 2040-01-02T03:04:05Z";
  expect(await one(fleetYaml({ name: "007", capacity: "1e3", more }))).toMatchObject({
    faults: [],
    names: ["fleet/007"],
    specs: [{ spot_price: "0.050", target_capacity: "1e3", valid_until: "2040-01-02T03:04:05Z" }],
  });
});

test("own keys win over merged ones, and an earlier merge over a later one", async () => {
  const anchors = "x-a: &a {k: a, l: a}\nx-b: &b {l: b, m: b}\n";
  const { specs } = await one(anchors + fleetYaml({ more: "  tags: {k: own, <<: [*a, *b]}" }));
  expect(specs[0]?.tags).toEqual({ k: "own", l: "a", m: "b" });
});

test("__proto__ is a key like any other", async () => {
  const { faults } = await one(fleetYaml({ more: "  __proto__: {polluted: 1}" }));
  expect(faults).toEqual(starting("a.yaml:8: spec.__proto__"));
});

test("every fault of every file is reported at once, with file, line and path", async () => {
  const files = {
    "a.yaml": fleetYaml({
      capacity: "-1",
      more: "      monitring: true\n    - instance_type: c5.large\n  tags:\n    a.b: [1]\n    c: 1\n    c: 2",
    }),
    "b.yaml": `${fleetYaml()}---\nkind: flet\nname: no good\nspec: {}\n---\na: [`,
  };
  expect((await load(files, ["a.yaml", "b.yaml", "c.yaml"])).faults).toEqual(
    starting(
      "a.yaml:4: spec.target_capacity: must be",
      "a.yaml:8: spec.launch_specification[0].monitring",
      "a.yaml:9: spec.launch_specification[1].ami",
      "a.yaml:11: spec.tags",
      "a.yaml:13: spec.tags.c: is also set on line 12",
      'b.yaml:1: name: fleet "web" is also defined at a.yaml:1',
      "b.yaml:9: kind: must be",
      "b.yaml:10: name: must be",
      "b.yaml:13: this is not valid YAML",
      "c.yaml: there is no such file",
    ),
  );
});

test.each([
  ["an empty file", "# nothing\n", "it is empty"],
  ["a bare spec", "target_capacity: 1\niam_fleet_role: x\n", "under `spec:`"],
  ["a script read as a comment", fleetYaml({ more: "      user_data: #!/bin/sh" }), "read as a comment"],
  ["a script with no |", script("\n        #!/bin/sh\n        echo hi"), "first line is read as a comment"],
  ["a script that is not indented", script("|\n      #cloud-config\n      #include"), "indent them further"],
  ["a folded script", script(">\n        #!/bin/sh\n        echo hi"), "joins these lines"],
  ["a quoted script over several lines", script('"#!/bin/sh\n        echo hi"'), "joins these lines"],
  ["a Terraform function", script('file("boot.sh")'), "user_data_file"],
  ["a CloudFormation tag", fleetYaml({ ami: "!Ref Image" }), "!Ref"],
  ["a placeholder", fleetYaml({ ami: "{{image}}" }), "placeholder"],
  ["a Markdown fence", `\`\`\`yaml\n${fleetYaml()}\`\`\``, "Markdown fence"],
  ["a no-break space", fleetYaml().replace("name: ", "name:\u00a0"), "no-break space"],
  [
    "a bare cron",
    fleetYaml({ more: "  schedules:\n    - cron: */15 * * * *" }),
    "cron that starts with * needs quotes",
  ],
  ["no-break indentation", fleetYaml({ more: "\u00a0\u00a0tags: {}" }), "no-break space"],
  ["a // comment", '// fleet\n{"name": "web"}', "do not start comments"],
  ["a // comment among tags", fleetYaml({ more: '  tags: { // who\n    "team": "web" }' }), "do not start comments"],
  ["a tag with no space after its colon", fleetYaml({ more: "  tags: {team:web}" }), "has no value"],
  ["an unknown alias", fleetYaml({ ami: "*image" }), "no anchor"],
  ["an alias of itself", "spec: &s {a: *s}", "refers to itself"],
  ["endless documents", "---\n".repeat(10_001), "10,000 documents"],
  ["a huge key", fleetYaml({ more: `  ${"k".repeat(513)}: 1` }), "512 characters"],
  ["deep nesting", "[".repeat(100_000), "limit of 32 levels"],
  ["a file past the limit", "#".repeat(4 * 1024 * 1024 + 1), "limit of 4 MiB"],
  [
    "an alias bomb",
    `a0: &a0 [x]\n${Array.from({ length: 12 }, (_, i) => `a${i + 1}: &a${i + 1} [${`*a${i},`.repeat(9)}]\n`).join("")}`,
    "250,000 values",
  ],
  ["Terraform", 'resource "aws_spot_fleet_request" "web" {\n  target_capacity = 1\n}\n', "spotkeeper convert"],
  ["Terraform state", '{"version": 4, "terraform_version": "1.9.0"}', "spotkeeper convert"],
  ["CloudFormation", "Resources:\n  Fleet:\n    Type: !Ref X\n", "spotkeeper convert"],
  ["AWS CLI JSON", '{"IamFleetRole": "x", "TargetCapacity": 1}', "spotkeeper convert"],
])("%s is refused with its cause", async (_, content, cause) => {
  expect((await one(content)).faults).toContainEqual(expect.stringContaining(cause));
});

test.each([
  "user_data: |\n        #!/bin/sh\n      echo hunter2: done",
  "user_data: |\n        #!/bin/sh\n      export KEY=hunter2",
  'user_data: "echo \\hunter2',
  "user_data: |hunter2",
  "user_data: *hunter2",
  "user_data: !hunter2",
  "user_data: [hunter2]",
  "user_data: {echo hunter2: 1, echo hunter2: 2}",
  "user_data_base64: |\n        a\n      echo hunter2: done",
  "user_data_file: |\n        #!/bin/sh\n        echo hunter2",
])("the fault in %j does not quote the script", async (lines) => {
  const { faults } = await one(fleetYaml({ more: `      ${lines}\n` }));
  expect(faults).not.toEqual([]);
  expect(faults.join()).not.toContain("hunter2");
});

describe("user_data_file", () => {
  test.each([
    ["CRLF and a byte order mark", Buffer.from("\uFEFF<powershell>\r\n")],
    ["gzip", gzipSync("#!/bin/sh\n")],
  ])("keeps %s exactly, relative to the spec file, for both kinds", async (_, bytes) => {
    const instance = "kind: instance\nname: web\nspec: {ami: ami-1, instance_type: m5.large, user_data_file: ../boot}";
    const text = `${fleetYaml({ more: "      user_data_file: ../boot\n" })}---\n${instance}`;
    const user_data_base64 = bytes.toString("base64");
    expect(await load({ "deep/a.yaml": text, boot: bytes }, ["deep/a.yaml"])).toMatchObject({
      faults: [],
      specs: [{ launch_specification: [{ user_data_base64 }] }, { user_data_base64 }],
    });
  });

  test.each([
    ["absent", "no such file"],
    [".", "not a regular file"],
    ["big", "16 KiB"],
    ["big\n      user_data: x", "together with user_data"],
  ])("%j is one fault at its line", async (value, cause) => {
    const files = { "a.yaml": fleetYaml({ more: `      user_data_file: ${value}` }), big: "x".repeat(16_385) };
    const { faults } = await load(files, ["a.yaml"]);
    expect(faults).toEqual(starting("a.yaml:8: spec.launch_specification[0].user_data_file"));
    expect(faults[0]).toContain(cause);
  });
});

test("a directory gives its spec files once each, leaves scripts alone and warns of subdirectories", async () => {
  const files = {
    "b.YML": fleetYaml({ name: "b", more: "      user_data_file: boot.yaml" }),
    "a.yaml": fleetYaml({ name: "a" }),
    "boot.yaml": "packages: [git]",
    ".hidden.yaml": "[",
    "notes.md": "[",
    "staging/c.yaml": fleetYaml({ name: "c" }),
  };
  expect(await load(files, [".", "a.yaml", "-"], fleetYaml({ name: "piped" }))).toMatchObject({
    names: ["fleet/a", "fleet/b", "fleet/piped"],
    faults: [],
    warnings: [expect.stringContaining("staging was not read")],
  });
});

test("a spec that the API would find too large is refused with its file and line", async () => {
  const subnets = Array.from({ length: 300 }, (_, index) => `subnet-${index.toString(16).padStart(16, "0")}a`);
  const tags = Object.fromEntries(Array.from({ length: 45 }, (_, index) => [`key-${index}`, "é".repeat(230)]));
  const more = `      subnet_id: ${subnets.join(",")}\n      tags: ${JSON.stringify(tags)}\n`;
  expect((await one(fleetYaml({ more }))).faults).toEqual([
    expect.stringMatching(/^a\.yaml:2: spec.* with every pool written out.* Split it into two fleets/),
  ]);
});
