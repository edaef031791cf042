import { expect, test } from "vitest";
import { parseSpec } from "../../src/spec/index.ts";
import { fleet } from "../support/fleets.ts";

test.each([
  { spec: fleet({ target_capacty: 1 }), says: /^did you mean target_capacity\?$/ },
  { spec: fleet({ key_name: "ops" }), says: /it goes in launch_specification$/ },
  { spec: fleet({ max_surge: 1 }), says: /it goes in rollout$/ },
  { spec: fleet({}, { drift_policy: "heal" }), says: /it goes at the top of the spec$/ },
  { spec: fleet({ timeouts: { zzz: 1 } }), says: /^the fields here are create, update, delete$/ },
  { spec: fleet({ zzz: 1 }), says: /^docs\/reference.md#fleet lists the \d+ fields here$/ },
  { spec: fleet({}, { zzz: 1 }), says: /^docs\/reference.md#launch_specification lists/ },
])("an unknown field gets short advice: $says", ({ spec, says }) => {
  const parsed = parseSpec("fleet", spec);
  const advice = parsed.ok ? [] : parsed.faults.map(({ message }) => message.replace("unknown field; ", ""));
  expect(advice).toEqual([expect.stringMatching(says)]);
});
