import { describe, expect, test } from "vitest";
import { fateOf, TO_GROUP, TO_TERRAFORM, UNKNOWN_FATE } from "../../src/export/fates.ts";
import { TABLES, walkAttributes } from "../../src/spec/index.ts";
import { edits, fleet } from "../spec/samples.ts";
import { canonical } from "../spec/support.ts";
import { exported } from "./support.ts";

const leaves = Object.values(TABLES)
  .flatMap((table) => walkAttributes(table))
  .filter(({ attribute }) => !("table" in attribute.codec.shape))
  .map(({ path }) => path);

describe.each([
  ["terraform", TO_TERRAFORM],
  ["terraform-asg", TO_GROUP],
] as const)("to %s", (format, fates) => {
  test("every field has a stated fate", () => {
    expect(leaves.filter((path) => fateOf(fates, path) === UNKNOWN_FATE)).toEqual([]);
  });

  test("every edit of every field changes the HCL, or the field is listed as lost", () => {
    const silent = edits.filter(({ kind, attribute, before, after }) => {
      const [was, is] = [exported(format, before, kind), exported(format, after, kind)];
      return was.code === is.code && !is.lost.some((path) => attribute === path || attribute.startsWith(`${path}.`));
    });
    expect(silent.map(({ name }) => name)).toEqual([]);
  });

  test("what every resource gets from spotkeeper is listed, though no spec names it", () => {
    expect(exported(format, fleet).lost).toEqual(expect.arrayContaining(["drift_policy", "rollout"]));
  });

  test("a field from a newer stack is listed, not dropped", () => {
    const { hcl } = exported(format, fleet, "fleet", { spec: { ...canonical(fleet), warp_drive: true } });
    expect(hcl).toContain("# - warp_drive: The export has no place for it. Upgrade the CLI.");
  });
});
