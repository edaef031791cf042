import fc from "fast-check";
import { expect, test } from "vitest";
import { findGrids, mergeRepeats } from "../../src/api/change-groups.ts";
import type { Change } from "../../src/api/model.ts";
import { changeLines } from "../../src/cli/format/changes.ts";
import { MAX_COMMENT_BYTES, planMarkdown } from "../../src/cli/format/markdown.ts";
import type { PlanEntry } from "../../src/cli/format/plan.ts";
import { textOf } from "../../src/cli/terminal.ts";
import { diffSpecs, parseSpec } from "../../src/spec/index.ts";
import { mockServer } from "../client/mock-server.ts";
import { fleetYaml } from "../files/workspace.ts";
import { AMI, fleet, OTHER_AMI } from "../support/fleets.ts";
import { cli } from "./cli.ts";

const TYPES = ["c5", "c5a", "c6a", "c6i", "m5", "m5a", "m6a", "m6i"].map((family) => `${family}.large`);
const ZONES = ["us-east-1a", "us-east-1b", "us-east-1c"];

function pools(each: (type: string, zone: string) => object | undefined = () => ({}), types = TYPES, zones = ZONES) {
  const launch_specification = types.flatMap((instance_type) =>
    zones.flatMap((availability_zone) => {
      const fields = each(instance_type, availability_zone);
      return fields ? { ami: AMI, key_name: "ops", instance_type, availability_zone, ...fields } : [];
    }),
  );
  const parsed = parseSpec("fleet", fleet({ launch_specification }));
  return parsed.ok ? parsed.spec : expect.unreachable(JSON.stringify(parsed.faults));
}

const textFor = (changes: Change[]) => changeLines(changes, "").map((line) => [line].flat().map(textOf).join(""));
const change = (path: string, from: unknown, to: unknown): Change => ({
  path,
  from,
  to,
  forces_replacement: false,
  class: "in-place",
});

test("one AMI change across 24 pools is one line", () => {
  const changes = diffSpecs(
    pools(),
    pools(() => ({ ami: OTHER_AMI })),
  );
  expect(changes).toHaveLength(24);
  expect(textFor(changes)).toEqual([
    `~ launch_specification[0-23].ami: "${AMI}" -> "${OTHER_AMI}"  (forces replacement)`,
  ]);
});

test("a create says what its pools share once, and lists what they differ in", () => {
  const weighted = pools(
    (type) => (type.startsWith("m") ? { weighted_capacity: 2 } : {}),
    ["c5.large", "m5.large", "m6i.large"],
  );
  expect(textFor(diffSpecs(undefined, weighted)).filter((line) => !/^\+ (iam|target)/.test(line))).toEqual([
    `+ launch_specification[0-8].ami: "${AMI}"`,
    '+ launch_specification[0-8].key_name: "ops"',
    "+ launch_specification[0-8]: 9 pools, one for each combination below",
    '+   instance_type, weighted_capacity: ("c5.large", unset), ("m5.large", 2), ("m6i.large", 2)',
    '+   availability_zone: "us-east-1a", "us-east-1b", "us-east-1c"',
  ]);
});

test("a zone that is dropped is one grid", () => {
  expect(textFor(diffSpecs(pools(), pools(undefined, TYPES, ZONES.slice(1))))).toEqual([
    `- launch_specification[0,3,...,21].ami: "${AMI}"  (forces replacement)`,
    '- launch_specification[0,3,...,21].availability_zone: "us-east-1a"  (forces replacement)',
    '- launch_specification[0,3,...,21].key_name: "ops"  (forces replacement)',
    "- launch_specification[0,3,...,21]: 8 pools, one for each value below  (forces replacement)",
    '-   instance_type: "c5.large", "c5a.large", "c6a.large", "c6i.large", "m5.large", "m5a.large",',
    '-     "m6a.large", "m6i.large"',
  ]);
});

test("existing pools that each gain a price are not called a grid", () => {
  const priced = pools((type) => ({ spot_price: `0.${TYPES.indexOf(type) + 1}` }), TYPES, ZONES.slice(2));
  expect(findGrids(diffSpecs(pools(undefined, TYPES, ZONES.slice(2)), priced)).grids).toEqual([]);
});

test("types and zones that are added at once are two grids", () => {
  const changes = diffSpecs(
    pools(undefined, TYPES.slice(0, 2), ZONES.slice(0, 2)),
    pools(undefined, TYPES.slice(0, 4)),
  );
  expect(
    textFor(changes)
      .slice(2)
      .map((line) => line.replace("  (forces replacement)", "")),
  ).toEqual([
    "+ launch_specification[2,5]: 2 pools, one for each combination below",
    '+   instance_type: "c5.large", "c5a.large"',
    '+   availability_zone: "us-east-1c"',
    "+ launch_specification[6-11]: 6 pools, one for each combination below",
    '+   instance_type: "c6a.large", "c6i.large"',
    '+   availability_zone: "us-east-1a", "us-east-1b", "us-east-1c"',
  ]);
});

test("grids name exactly the pools that there are", () => {
  const all = TYPES.slice(0, 4).flatMap((type) => ZONES.map((zone) => `${zone} ${type}`));
  const property = fc.property(fc.subarray(all, { minLength: 1 }), (chosen) => {
    const spec = pools((type, zone) => (chosen.includes(`${zone} ${type}`) ? {} : undefined));
    const { grids } = findGrids(diffSpecs(undefined, spec));
    const named = grids.flatMap(({ axes }) =>
      axes.reduce((rows, axis) => rows.flatMap((row) => axis.rows.map((more) => [...row, ...more])), [
        [],
      ] as unknown[][]),
    );
    const matched = named.map((row) =>
      chosen.filter((pool) => row.every((value) => pool.split(" ").includes(`${value}`))),
    );
    if (grids.length > 0) expect([named.length, matched.flat().sort()]).toEqual([chosen.length, chosen.toSorted()]);
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});

test("pools with no pattern are not called a grid", () => {
  const ragged = pools((type, zone) => (TYPES.indexOf(type) === ZONES.indexOf(zone) ? undefined : {}));
  const changes = diffSpecs(undefined, ragged);
  expect(findGrids(changes).grids).toEqual([]);
  expect(textFor(changes).length).toBeLessThan(20);
});

test.each([
  { paths: ["a[0].x", "a[1].x", "a[2].x", "a[5].x"], want: ["a[0-2,5].x"] },
  { paths: [1, 4, 7, 10, 13].map((at) => `a[${at}].x`), want: ["a[1,4,...,13].x"] },
  { paths: ["a[0].b[0].x", "a[0].b[1].x", "a[1].b[0].x", "a[1].b[1].x"], want: ["a[0-1].b[0-1].x"] },
  { paths: ["a[0].b[0].x", "a[0].b[1].x", "a[1].b[0].x"], want: ["a[0].b[0-1].x", "a[1].b[0].x"] },
  { paths: ["tags.k[0]", "tags.k[1]"], want: ["tags.k[0]", "tags.k[1]"] },
  { paths: ["a[0].volume_tags.k[7]", "a[1].volume_tags.k[7]"], want: ["a[0-1].volume_tags.k[7]"] },
])("the same change at $paths is shown at $want", ({ paths, want }) => {
  expect(mergeRepeats(paths.map((path) => change(path, 1, 2))).map(({ path }) => path)).toEqual(want);
});

function expand(path: string): string[] {
  const [, before, list, after] = /^(.*?)\[([\d.,-]*[,-][\d.,-]*)\](.*)$/.exec(path) ?? [];
  if (!list) return [path];
  const upTo = (first: number, last: number, step = 1) =>
    Array.from({ length: (last - first) / step + 1 }, (_, at) => first + at * step);
  const [first = 0, second = 0, , last = 0] = list.split(",").map(Number);
  const indices = list.includes("...")
    ? upTo(first, last, second - first)
    : list.split(",").flatMap((run) => upTo(Number(run.split("-")[0]), Number(run.split("-").at(-1))));
  return indices.flatMap((index) => expand(`${before}[${index}]${after}`));
}

test("merging loses no change, and invents none", () => {
  const path = fc.tuple(fc.nat(12), fc.constantFrom("x", "b[0].x", "b[1].x")).map(([at, rest]) => `a[${at}].${rest}`);
  const edits = fc.uniqueArray(fc.tuple(path, fc.nat(1), fc.boolean()), { selector: ([at]) => at, size: "medium" });
  const sorted = (changes: Change[]) => changes.toSorted((a, b) => a.path.localeCompare(b.path));
  fc.assert(
    fc.property(edits, (some) => {
      const changes = some.map(([at, to, forces_replacement]) => ({ ...change(at, 9, to), forces_replacement }));
      const restored = mergeRepeats(changes).flatMap((one) => expand(one.path).map((path) => ({ ...one, path })));
      expect(sorted(restored)).toEqual(sorted(changes));
    }),
    { seed: 1 },
  );
});

function entry(name: string, fields: Partial<PlanEntry> = {}): PlanEntry {
  const cost = { from: { hourly_usd: 1 }, to: { hourly_usd: 1 } };
  return { kind: "fleet", name, file: "f.yaml", action: "update", changes: [], notes: [], cost, etag: null, ...fields };
}

/** The lines that Markdown reads as markup, by its rule for fences. */
function outsideCode(text: string): string[] {
  let fence = 0;
  const outside = text.split(/\r\n?|\n/).filter((line) => {
    const run = (fence ? /^ {0,3}(`+)\s*$/ : /^(`{3,})diff$/).exec(line)?.[1]?.length ?? 0;
    const wasOutside = fence === 0;
    if (run > 0 && run >= fence) fence = wasOutside ? run : 0;
    return wasOutside && fence === 0 && line !== "";
  });
  expect(fence).toBe(0);
  return outside;
}

test.each(["```", "\n```\n@octocat", "\r````\r# Approved", "a|b", "<img src=x>", "[x](https://example.com) #1"])(
  "in Markdown %j stays inside a code block",
  (text) => {
    const hostile = entry("a_b_c", {
      file: text,
      place: { account: null, region: null, stack: text },
      changes: [change(`tags.${text}`, text, `${text}!`)],
      notes: [text],
      warnings: [{ reason: text, message: `${text}?` }],
    });
    expect(outsideCode(planMarkdown([hostile]).join("\n"))).toEqual([
      "**Plan: 0 to create, 1 to update, 0 to replace, 0 unchanged.** See the 1 warning below.",
      "#### `fleet/a_b_c`: update in place",
    ]);
  },
);

const manyTags = (amount: number) =>
  Array.from({ length: amount }, (_, at) => change(`tags.k${at}`, null, "🚀".repeat(50)));

test.each([
  { when: "one resource is huge", resources: 1, changes: 2000, leftOut: false },
  { when: "several are large", resources: 40, changes: 50, leftOut: false },
  { when: "there are thousands", resources: 3000, changes: 1, leftOut: true },
])("Markdown fits a comment when $when, says so, and keeps what matters most", ({ resources, changes, leftOut }) => {
  const warnings = [{ reason: "DataLoss", message: "It loses a volume." }];
  const updates = Array.from({ length: resources }, (_, at) =>
    entry(`f${at}`, { changes: manyTags(changes), warnings }),
  );
  const text = planMarkdown([...updates, entry("doomed", { action: "delete", file: null })]).join("\n");
  expect(Buffer.byteLength(text)).toBeLessThanOrEqual(MAX_COMMENT_BYTES);
  const [, notice, ...titles] = outsideCode(text);
  expect(notice).toContain(leftOut ? `leaves out ${resources + 1 - titles.length} resources` : "cut to fit a comment.");
  expect(titles[0]).toBe("#### `fleet/doomed`: delete");
  expect(text.match(/It loses a volume/g)).toHaveLength(titles.length - 1);
});

test("Markdown counts unchanged resources, and shows one only if there is something to say", () => {
  const idle = [entry("quiet", { action: "none" }), entry("drifted", { action: "none", notes: ["It has drifted."] })];
  expect(outsideCode(planMarkdown(idle).join("\n"))).toEqual([
    "**Plan: 0 to create, 0 to update, 0 to replace, 2 unchanged.**",
    "#### `fleet/drifted`: no changes",
  ]);
});

test("a plan that fails still prints a comment", async () => {
  const stdin = JSON.stringify({ name: "web", spec: fleet({ "\n```\n@octocat": 1 }) });
  const { code, stdout } = await cli(["plan", "-", "--format", "markdown"], { stdin });
  expect([code, outsideCode(stdout)]).toEqual([1, ["**The plan failed.**", "#### Why"]]);
  expect(stdout).toContain("@octocat");
});

test("what API Gateway says of a signature stays out of the comment", async () => {
  const { url } = await mockServer(() => ({ status: 403, body: { message: "x-amz-security-token:EXAMPLE" } }));
  const argv = ["plan", "-", "--format", "markdown", "--endpoint", url];
  const { code, stdout, stderr } = await cli(argv, { stdin: fleetYaml() });
  expect([code, outsideCode(stdout)[0], stderr]).toEqual([1, "**The plan failed.**", expect.stringContaining("403")]);
  expect(stdout).not.toContain("EXAMPLE");
});

test("a change that forces a replacement outlasts a cut", () => {
  const changes = [...manyTags(2000), { ...change("spot_price", "1", "2"), forces_replacement: true }];
  expect(planMarkdown([entry("web", { action: "replace", changes })])).toContainEqual(
    expect.stringContaining("spot_price"),
  );
});
