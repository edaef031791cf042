// Every table runs on frozen inputs. A frozen Map can still be changed, so this compares copies as well.
import { expect, test } from "vitest";
import { reconcile } from "../../src/core/reconcile.ts";
import type { Resource } from "../../src/model/resource.ts";
import {
  BAD_IMAGE,
  CANCELLED,
  fresh,
  frozen,
  inError,
  NOW,
  type Read,
  replacing,
  running,
  sized,
  world,
} from "./support.ts";

test.each<[string, Resource, Read]>([
  ["a create", fresh(), {}],
  ["a repair", running(), { old: sized(1), instances: true }],
  ["a handover", replacing(), { instances: true, listed: ["new"] }],
  ["a failure", replacing(), { new: inError(BAD_IMAGE) }],
  ["a delete", replacing({ deleting: { since: NOW } }), { old: CANCELLED }],
])("%s leaves the record and the read as they were, and gives the same outcome twice", (_, given, read) => {
  const seen = world(given, read);
  const inputs = [given, seen.observations, seen.listing, seen.inventory];
  const copies = structuredClone(inputs);
  const outcome = reconcile(frozen(given), seen);
  expect(outcome.resource).not.toEqual(given);
  expect(inputs).toEqual(copies);
  expect(reconcile(given, seen)).toEqual(outcome);
});
