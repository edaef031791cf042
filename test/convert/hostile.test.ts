// biome-ignore-all lint/suspicious/noTemplateCurlyInString: Terraform and CloudFormation interpolate the same way.
import { readFileSync } from "node:fs";
import fc from "fast-check";
import { afterEach, expect, test } from "vitest";
import { EXPRESSIONS } from "./expressions.ts";
import { convert, fixture, fleetTf, request, said } from "./support.ts";

const PROTOTYPE = Object.getOwnPropertyNames(Object.prototype);
afterEach(() => expect(Object.getOwnPropertyNames(Object.prototype)).toEqual(PROTOTYPE));

const lines = (count: number, line: (at: number) => string) =>
  Array.from({ length: count }, (_, at) => line(at)).join("\n");
const using = (expression: string, locals = "") => `locals {\n${locals}\n}\n${fleetTf("", `key_name = ${expression}`)}`;
const stack = (value: unknown, rest = {}) =>
  JSON.stringify({
    ...rest,
    Resources: {
      F: { Type: "AWS::EC2::SpotFleet", Properties: { SpotFleetRequestConfigData: request({ SpotPrice: value }) } },
    },
  });
const flat = (attributes: object) =>
  JSON.stringify({ version: 3, modules: [{ resources: { "aws_spot_fleet_request.a": { primary: { attributes } } } }] });

test.each([
  ["deep JSON", "a.json", `${"[".repeat(50_000)}${"]".repeat(50_000)}`, /nested/],
  ["millions of values", "a.json", `[${"0,".repeat(2_000_000)}0]`, /million values/],
  ["deep YAML", "a.yaml", `a: ${"[".repeat(5000)}${"]".repeat(5000)}`, /nested/],
  [
    "an alias bomb",
    "a.yaml",
    `a0: &a0 [x]\n${lines(15, (at) => `a${at + 1}: &a${at + 1} [${Array(9).fill(`*a${at}`)}]`)}`,
    /expands too far/,
  ],
  ["an alias inside its anchor", "a.yaml", "a: &a [*a]", /nested/],
  ["deep brackets", "a.tf", using("(".repeat(50_000)), /nested/],
  ["deep blocks", "a.tf", "a {\n".repeat(50_000), /nested/],
  ["deep templates", "a.tf", using('"${'.repeat(50_000)), /nested/],
  ["a long chain of operators", "a.tf", using("1+".repeat(50_000).concat("1")), /nested/],
  [
    "a long chain of locals",
    "a.tf",
    using(
      "local.a0",
      lines(5000, (at) => `a${at} = local.a${at + 1}`),
    ),
    /nested/,
  ],
  ["a cycle of locals", "a.tf", using('try(local.a, "x")', "a = local.b\nb = local.a"), /depends on itself/],
  [
    "doubling text",
    "a.tf",
    using("local.a50", `a0 = "x"\n${lines(50, (at) => `a${at + 1} = "\${local.a${at}}\${local.a${at}}"`)}`),
    /grows past/,
  ],
  [
    "doubling lists",
    "a.tf",
    using("local.a50", `a0 = 1\n${lines(50, (at) => `a${at + 1} = [local.a${at}, local.a${at}]`)}`),
    /grows past/,
  ],
  [
    "nested loops",
    "a.tf",
    using("[for a in local.r : [for b in local.r : [for c in local.r : 1 if false]]]", "r = range(1000)"),
    /expands too far/,
  ],
  ["a huge count", "a.tf", fleetTf("count = 1e9"), /0 to 1000 copies/],
  ["a huge range", "a.tf", using("range(1e12)"), /at most 1024/],
  ["a huge product", "a.tf", using("setproduct(local.r, local.r, local.r)", "r = range(1000)"), /grows past/],
  ["a huge indent", "a.tf", using('indent(1e12, "a\\nb")'), /grows past/],
  ["a backtracking pattern", "a.tf", using(`regex("^(a+)+$", "${"a".repeat(200)}!")`), /does not match/],
  [
    "a template that includes itself",
    "a.tf",
    using("templatestring(local.t, { t = local.t })", 't = "$${templatestring(t, { t = t })}"'),
    /nested/,
  ],
  ["a directory read as a file", "a.tf", using('file(".")'), /regular file/],
  [
    "a cycle of conditions",
    "a.json",
    stack({ "Fn::If": ["A", 1, 2] }, { Conditions: { A: { Condition: "A" } } }),
    /depends on itself/,
  ],
  [
    "a mapping that refers to itself",
    "a.json",
    stack(
      { "Fn::FindInMap": ["a", "b", "c"] },
      { Mappings: { a: { b: { c: { "Fn::FindInMap": ["a", "b", "c"] } } } } },
    ),
    /nested/,
  ],
  ["__proto__ in JSON", "a.json", '{"TargetCapacity": 1, "__proto__": {"polluted": 1}}', /__proto__/],
  ["__proto__ in a tag", "a.tf", fleetTf("tags = { __proto__ = { polluted = 1 } }"), /__proto__/],
  ["__proto__ in flat state", "a.json", flat({ "__proto__.polluted": "1" }), /__proto__/],
  ["a deep key in flat state", "a.json", flat({ ["a.".repeat(50_000)]: "1" }), /nested/],
  ["an inherited name as a function", "a.tf", using("constructor(1)"), /cannot evaluate/],
])("%s is refused with a clear problem", { timeout: 60_000 }, async (_, file, text, message) => {
  const { resources, problems } = await convert({ [file]: text }, { paths: [file] });
  expect(resources).toEqual([]);
  expect(said(problems)).toMatch(message);
});

test("control characters from a file never reach a message", async () => {
  const { problems } = await convert({ "a.json": stack({ Ref: "\u001b[2J" }) });
  expect(said(problems)).toContain("\uFFFD[2J");
});

/** `convert` also checks that every returned spec is valid. */
async function expectAnAnswer(file: string, text: string) {
  const { resources, problems, notes } = await convert({ [file]: text }, { paths: [file] });
  expect(resources.length + problems.length + notes.length).toBeGreaterThan(0);
  for (const { line } of problems) expect(line >= 1 && line <= text.split("\n").length).toBe(true);
}

const RUNS = { seed: 4, numRuns: Number(process.env.FUZZ_RUNS ?? 200) };
const SLOW = { timeout: 600_000 };
const PIECES = [
  '"',
  "${",
  "%{",
  "}",
  "{",
  "[",
  "]",
  "(",
  ")",
  "\n",
  ":",
  ",",
  ".",
  "*",
  "&a ",
  "!Ref ",
  "<<E\n",
  "\\",
  "null",
  "__proto__",
  "1e999",
  "-",
  "",
];
const edits = fc.array(fc.tuple(fc.nat(), fc.nat(12), fc.constantFrom(...PIECES)), { minLength: 1, maxLength: 3 });
const edited = (text: string, changes: [number, number, string][]) =>
  changes.reduce(
    (now, [at, cut, piece]) => now.slice(0, at % (now.length + 1)) + piece + now.slice((at % (now.length + 1)) + cut),
    text,
  );

test.each(["request.json", "template.yaml", "main.tf"])(
  "a damaged %s gives a result or a problem",
  SLOW,
  async (file) => {
    const text = readFileSync(fixture(file), "utf8");
    await fc.assert(
      fc.asyncProperty(edits, (changes) => expectAnAnswer(file, edited(text, changes))),
      RUNS,
    );
  },
);

test("any function given any arguments gives a result or a problem", SLOW, async () => {
  const names = new Set(EXPRESSIONS.flatMap(([text]) => text.match(/\w+(?=\()/g) ?? []));
  const value = fc.constantFrom(
    "null",
    "-1",
    "0",
    "2.5",
    "1e999",
    "1e18",
    '""',
    '"/(/"',
    '"%9999s%"',
    "[]",
    '[1, "a"]',
    "[[]]",
    "{}",
    "{ a = [] }",
    "x.y.z",
    "true",
  );
  const call = fc.tuple(
    fc.constantFrom(...names, "file", "templatefile", "map", "matchkeys"),
    fc.array(value, { maxLength: 3 }),
  );
  await fc.assert(
    fc.asyncProperty(call, ([name, args]) => expectAnAnswer("a.tf", using(`${name}(${args})`))),
    RUNS,
  );
});

test("a document with any part swapped for any JSON gives a result or a problem", SLOW, async () => {
  const [type, attributes] = [
    "aws_spot_fleet_request",
    { id: "sfr-1", tags: { a: "b" }, launch_specification: [{ user_data: "a".repeat(40) }] },
  ];
  const documents = [
    {
      SpotFleetRequestConfigs: [
        {
          SpotFleetRequestId: "sfr-1",
          Tags: [],
          SpotFleetRequestConfig: JSON.parse(readFileSync(fixture("request.json"), "utf8")),
        },
      ],
    },
    JSON.parse(
      stack(
        {
          "Fn::Join": [
            "",
            [{ "Fn::Select": [0, { "Fn::Split": [",", { "Fn::Sub": ["${a}", { a: { Ref: "P" } }] }] }] }],
          ],
        },
        { Parameters: { P: { Default: 1 } } },
      ),
    ),
    JSON.parse(flat({ "tags.%": "1", "tags.a": "b", "launch_specification.1.ami": "x" })),
    {
      version: 4,
      resources: [type, "aws_spot_instance_request"].map((each) => ({
        type: each,
        name: "a",
        instances: [{ index_key: 0, attributes }],
      })),
    },
    {
      format_version: "1",
      resource_changes: [
        { address: "a", type, change: { after: attributes, after_unknown: { launch_specification: [{ ami: true }] } } },
      ],
    },
    {
      variable: { v: { type: "list(string)", default: [] } },
      resource: { [type]: { a: { ...attributes, count: 1, dynamic: { b: { for_each: "${var.v}", content: {} } } } } },
    },
  ];
  const swap = fc.tuple(fc.constantFrom(...documents), fc.nat(), fc.jsonValue({ maxDepth: 2 }));
  const swapped = ([document, choice, value]) => {
    let parts = 0;
    JSON.stringify(document, (_, part) => (parts++ >= 0 ? part : undefined));
    let seen = 0;
    return JSON.stringify(document, (_, part) => (seen++ === choice % parts ? value : part));
  };
  await fc.assert(
    fc.asyncProperty(swap, (input) => expectAnAnswer("a.json", swapped(input))),
    RUNS,
  );
});
