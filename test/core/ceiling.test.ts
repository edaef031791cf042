import { expect, test } from "vitest";
import { pass } from "./outcome.ts";
import { candidate, NOW, REPRICED, running } from "./support.ts";

// A fleet of one is being replaced by one of six, and someone then scales the resource to six.
test.each<[title: string, surge: string, state: "requested" | "launching", target: number]>([
  ["a request that is on its way takes room", "2", "requested", 2],
  ["so does a fleet that is launching", "2", "launching", 2],
  ["with room for both, the serving fleet gets it all", "100%", "launching", 6],
])("%s", (_, max_surge, state, target) => {
  const spec = { target_capacity: 1, rollout: { max_surge } };
  const edit = { ...REPRICED, target_capacity: 6 };
  const beside = [candidate(state, { ...spec, ...edit })];
  const resource = running({ spec, edit, beside, override: { total: 6, by: "ann", at: NOW } });
  expect(pass(resource, { new: { fulfilled: 0 } }).next).toMatch(
    new RegExp(`^Modify old target_capacity=${target}\\b`),
  );
});
