import { expect, test } from "vitest";
import { countInstances } from "../../src/core/fleet/count.ts";
import { instance, MINUTE, NOW, running, world } from "./support.ts";

const KNOWN = { id: "sfr-former", backend: "spot-fleet" };
const UNLISTED = { ...KNOWN, unlistedUntil: NOW + MINUTE };

test.each([
  ["stays while it has an instance", KNOWN, 1, 0, [KNOWN]],
  ["goes with its last instance", KNOWN, 0, 0, []],
  ["stays while its instances may be too new to show", UNLISTED, 0, 0, [UNLISTED]],
  ["is as any other once one has shown", UNLISTED, 1, 0, [KNOWN]],
  ["goes if none ever shows", UNLISTED, 0, MINUTE, []],
])("a fleet whose instances were kept %s", (_, fleet, listed, later, kept) => {
  const resource = running({ kept: [fleet] });
  const read = world(resource, { later, instances: { former: listed ? [instance("i-1")] : [] } });
  expect(countInstances(resource, read).kept).toEqual(kept);
});
