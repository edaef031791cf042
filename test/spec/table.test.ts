import fc from "fast-check";
import { describe, expect, test } from "vitest";
import {
  compactSpec,
  diffSpecs,
  fromFleetConfig,
  fromInstanceRequest,
  inlineUserData,
  type Kind,
  nestedTable,
  parseSpec,
  TABLES,
  upgradeSpec,
  walkAttributes,
} from "../../src/spec/index.ts";
import { edits, type Input, respellings, valueAt, withValue } from "./samples.ts";
import { parsed, readBack, sent } from "./support.ts";

const KINDS: Kind[] = ["fleet", "instance"];
const SEEDED = { seed: 20400101, numRuns: 1_000 };
const isSent = (edit: { class: string; attribute: string }) =>
  edit.class !== "local" && !/volume_tags$|^metadata_options|^source_dest_check/.test(edit.attribute);

test.each(KINDS)("the samples edit and respell every attribute of a %s", (kind) => {
  const isRefused = (path: string) =>
    path.endsWith(".return_data") || (kind === "instance" && /^rollout\.(max_|refresh_)/.test(path));
  const leaves = walkAttributes(TABLES[kind]).filter(
    // A template of ours is no part of the request, and has its samples in owned-template.test.ts.
    ({ path, attribute }) => !nestedTable(attribute) && !isRefused(path) && !path.includes(".launch_template."),
  );
  for (const samples of [edits, respellings]) {
    const covered = new Set(samples.filter((each) => each.kind === kind).map((each) => each.attribute));
    expect(leaves.map(({ path }) => path).filter((path) => !covered.has(path))).toEqual([]);
  }
});

test("ignore_changes takes exactly the in-place fields", () => {
  for (const { entries, attributes } of Object.values(TABLES)) {
    const shape = attributes.ignore_changes?.codec.shape;
    const inPlace = entries.filter(([, attribute]) => attribute.class === "in-place").map(([name]) => name);
    expect(shape?.type === "set" && shape.of.type === "enum" && shape.of.values.toSorted()).toEqual(inPlace.sort());
  }
});

describe.each(edits)("an edit of $name", (edit) => {
  const { kind } = edit;

  test("is seen at its path, with its class, in both directions", () => {
    const [before, after] = [parsed(kind, edit.before).spec, parsed(kind, edit.after).spec];
    const expected = [{ path: edit.path, class: edit.class, forces_replacement: edit.class === "replace" }];
    expect(diffSpecs(before, after)).toMatchObject(expected);
    expect(diffSpecs(after, before)).toMatchObject(expected);
  });

  test(isSent(edit) ? "reaches EC2 and is read back" : "leaves the request as it was", () => {
    const request = sent(kind, edit.after);
    expect(JSON.stringify(request)).not.toContain('""');
    expect(JSON.stringify(request) !== JSON.stringify(sent(kind, edit.before))).toBe(isSent(edit));
    const { spec, userData, unsupported } = readBack(kind, request);
    const lost = diffSpecs(spec, parsed(kind, edit.after).spec).filter((change) =>
      isSent({ ...change, attribute: change.path.replace(".env", "") }),
    );
    expect({ lost, unsupported, userData }).toEqual({
      lost: [],
      unsupported: [],
      userData: parsed(kind, edit.after).userData,
    });
  });
});

test.each(respellings)("$name is no change", ({ kind, before, after }) => {
  const [left, right] = [parsed(kind, before), parsed(kind, after)];
  expect(JSON.stringify(right)).toBe(JSON.stringify(left));
  expect(diffSpecs(left.spec, right.spec)).toEqual([]);
});

/** Several of the sample edits made to one base. Some combinations break a rule. */
const combined = fc
  .tuple(fc.constantFrom(...edits), fc.array(fc.constantFrom(...edits), { maxLength: 10 }))
  .map(([first, more]) => {
    const family = (path: string) => /^launch_\w+/.exec(path)?.[0];
    const fitting = more.filter(
      (edit) => edit.kind === first.kind && (family(edit.attribute) ?? "target_capacity") in first.after,
    );
    const extra = first.kind === "instance" ? more.filter((edit) => edit.kind === "instance") : fitting;
    const input = extra.reduce(
      (base, { attribute, after }) => withValue(base, attribute, valueAt(after, attribute)),
      first.after,
    );
    return { kind: first.kind, input };
  });

test("a canonical spec parses to itself, also when stored, compacted or given its user data back", () => {
  fc.assert(
    fc.property(combined, ({ kind, input }) => {
      const result = parseSpec(kind, input);
      fc.pre(result.ok);
      const { spec, userData } = result;
      const stored = JSON.parse(JSON.stringify(spec));
      expect(stored).toStrictEqual(spec);
      expect(parsed(kind, stored).spec).toStrictEqual(spec);
      expect(upgradeSpec(kind, stored)).toStrictEqual(spec);
      expect(parsed(kind, inlineUserData(compactSpec(spec), userData))).toStrictEqual(result);
      expect(parsed(kind, compactSpec(inlineUserData(spec, userData)))).toStrictEqual(result);
    }),
    SEEDED,
  );
});

test("two specs differ in a plan exactly when their canonical forms differ", () => {
  fc.assert(
    fc.property(combined, combined, (left, right) => {
      const [from, to] = [parseSpec(left.kind, left.input), parseSpec(right.kind, right.input)];
      fc.pre(from.ok && to.ok && left.kind === right.kind);
      expect(diffSpecs(from.spec, to.spec).length === 0).toBe(JSON.stringify(from.spec) === JSON.stringify(to.spec));
    }),
    { ...SEEDED, numRuns: 300 },
  );
});

/** The input with its nth node replaced. */
function corrupt(input: unknown, nth: number, junk: unknown): unknown {
  let count = 0;
  JSON.stringify(input, (_key, value) => ++count && value);
  let index = 0;
  return JSON.parse(JSON.stringify(input, (_key, value) => (index++ === nth % count ? junk : value)));
}

const junk = fc.oneof(
  fc.jsonValue({ maxDepth: 3 }),
  fc.constantFrom("", " ", ",", [], {}, [[]], [{}], [null], 0, -1, 1e308, "__proto__", { toString: 1 }),
);

test("any JSON anywhere in a spec gives faults, or a spec that parses to itself", () => {
  fc.assert(
    fc.property(combined, fc.nat(), junk, ({ kind, input }, nth, value) => {
      const result = parseSpec(kind, corrupt(input, nth, value));
      if (result.ok) expect(parsed(kind, result.spec).spec).toStrictEqual(result.spec);
      else expect(result.faults.length).toBeGreaterThan(0);
    }),
    { ...SEEDED, numRuns: 5_000 },
  );
});

test("any JSON anywhere in an EC2 answer gives a spec that can be compared and printed", () => {
  fc.assert(
    fc.property(fc.constantFrom(...edits), fc.nat(), junk, ({ kind, after }, nth, value) => {
      const answer = corrupt(sent(kind, after), nth, value) as Input;
      const { spec } = kind === "fleet" ? fromFleetConfig(answer) : fromInstanceRequest(answer);
      expect(diffSpecs(spec, upgradeSpec(kind, compactSpec(spec)))).toEqual([]);
    }),
    { ...SEEDED, numRuns: 5_000 },
  );
});
