import { expect, test } from "vitest";
import { EXPRESSIONS } from "./expressions.ts";
import { convert, fleetTf, onlySpec } from "./support.ts";

test.each(EXPRESSIONS)("%j has the value it has in Terraform", async (expression, want) => {
  const spec = onlySpec(
    await convert({
      "main.tf": `locals {\n  it = ${expression}\n}\n${fleetTf("tags = { it = jsonencode(local.it) }")}`,
    }),
  );
  expect(JSON.parse(spec.tags.it)).toEqual(want);
});
