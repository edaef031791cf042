import { expect, test } from "vitest";
import { changesAsWritten, diffSpecs, parseSpec } from "../../src/spec/index.ts";
import { AMI, fleet, TEMPLATE } from "../support/fleets.ts";

const pool = (instance_type: string, more = {}) => ({ ami: AMI, instance_type, ...more });
const pools = (...launch_specification: object[]) => fleet({ launch_specification });
const overrides = (...types: string[]) =>
  fleet({
    launch_specification: undefined,
    launch_template_config: [
      {
        launch_template_specification: { id: TEMPLATE, version: "1" },
        overrides: types.map((instance_type) => ({ instance_type })),
      },
    ],
  });
const [C, M, R] = [pool("c5.large"), pool("m5.large"), pool("r5.large")];

test.each([
  {
    when: "an edit moves an entry in the sorted order",
    from: pools(C, M, R),
    to: pools(pool("t3.large"), M, R),
    want: ["[0].instance_type"],
  },
  { when: "an entry loses a field", from: pools(C, { ...R, key_name: "a" }), to: pools(R, C), want: ["[0].key_name"] },
  {
    when: "a tag has brackets in its key",
    from: pools(C, R),
    to: pools({ ...R, tags: { "a[0]": "b" } }, C),
    want: ["[0].tags.a[0]"],
  },
  {
    when: "one entry stands for several",
    from: pools(C, M),
    to: pools({ ami: AMI, instance_types: ["c5.large", "m5.large"], key_name: "a" }),
    want: ["[0].key_name"],
  },
  {
    when: "the first entry goes",
    from: pools({ ...C, key_name: "a" }, M),
    to: pools(M),
    want: ["[removed].ami", "[removed].instance_type", "[removed].key_name"],
  },
  { when: "the last entry goes", from: pools(C, M), to: pools(C), want: ["[removed].ami", "[removed].instance_type"] },
  {
    when: "an override comes",
    from: overrides("c5.large"),
    to: overrides("m5.large", "c5.large"),
    want: ["[0].overrides[0].instance_type"],
  },
  {
    when: "an override goes",
    from: overrides("c5.large", "m5.large"),
    to: overrides("m5.large"),
    want: ["[0].overrides[removed].instance_type"],
  },
])("a change is placed as in the text when $when", ({ from, to, want }) => {
  const changes = diffSpecs(parseSpec("fleet", from).spec, parseSpec("fleet", to).spec);
  expect(changesAsWritten("fleet", to, new Map(), changes).map(({ path }) => path.replace(/^\w+/, ""))).toEqual(want);
});
