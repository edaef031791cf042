import { expect, test } from "vitest";
import { isTerraformOutput } from "../../src/files/terraform-outputs.ts";

const output = { value: "subnet-a", sensitive: false };

test.each([
  [{ subnet: output }, true],
  [Object.assign(Object.create(null), { subnet: Object.assign(Object.create(null), output) }), true],
  [{ subnet: output, env: "prod" }, false],
  [{ subnet: { value: "subnet-a" } }, false],
  [[output], false],
  [{}, false],
  [null, false],
])("%j is Terraform's output: %s", (data, want) => {
  expect(isTerraformOutput(data)).toBe(want);
});
