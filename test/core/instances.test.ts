import { describe, expect, test } from "vitest";
import { repairsOf } from "../../src/core/fleet/instance-faults.ts";
import { digest } from "../../src/lib/digest.ts";
import type { TagChanges, Tags } from "../../src/model/tags.ts";
import { after, check, pass, type Row } from "./outcome.ts";
import {
  backoff,
  type Given,
  instance,
  launching,
  NOW,
  REPORT,
  type Read,
  replacing,
  running,
  SECOND,
  SINGLE,
  world,
} from "./support.ts";

const A = { team: "a" };
const TAGGED = { tagging: { taggedThrough: NOW } };
const VOLUMES = launching({ volume_tags: A });
const one = (tags: Tags, facts = {}): Read => ({ instances: { old: [instance("i-1", { tags }, facts)] } });
const disk = (tags: Tags): Read => ({
  instances: { old: [instance("i-1", { volumeIds: ["vol-1"] })] },
  volumes: { "vol-1": tags },
});
const pools = (...tags: Tags[]) => ({
  ...launching(),
  launch_specification: tags.map((own, index) => ({ ...SINGLE, subnet_id: `subnet-0000000${index}`, tags: own })),
});
const DRIFT = "InstanceTagsChanged";

describe("tags on instances and volumes", () => {
  test.each<[title: string, given: Given, read: Read, repairs: Record<string, TagChanges>, drift?: string]>([
    ["a new volume is tagged, which is no drift", { spec: VOLUMES }, disk({}), { "vol-1": A }],
    ["a new volume is tagged under report too", { spec: { ...VOLUMES, ...REPORT } }, disk({}), { "vol-1": A }],
    [
      "a volume that loses its tag has drifted, and is healed",
      { spec: VOLUMES, fleet: TAGGED },
      disk({}),
      { "vol-1": A },
      DRIFT,
    ],
    ["under report it is left", { spec: { ...VOLUMES, ...REPORT }, fleet: TAGGED }, disk({}), {}, DRIFT],
    ["foreign tags are left alone", { spec: VOLUMES, fleet: TAGGED }, disk({ ...A, other: "x" }), {}],
    ["a volume that EC2 does not show yet is left for later", { spec: VOLUMES }, { ...disk({}), volumes: {} }, {}],
    [
      "an edit of volume tags takes the old ones off, and is no drift",
      { spec: VOLUMES, edit: launching({ volume_tags: { tier: "web" } }), fleet: TAGGED },
      disk(A),
      { "vol-1": { team: null, tier: "web" } },
    ],
    [
      "EC2 tags a fleet's instances, so a missing tag is drift at once",
      { spec: launching({ tags: A }) },
      one({}),
      { "i-1": A },
      DRIFT,
    ],
    [
      "an instance that is shutting down is not tagged",
      { spec: launching({ tags: A }) },
      one({}, { state: "shutting-down" }),
      {},
    ],
    [
      "an imported instance keeps the tags that it had",
      { spec: launching({ tags: A }), fleet: { tagging: { adoptedThrough: NOW } } },
      one({ team: "b" }),
      {},
    ],
    [
      "an instance gets the tags of the pool that launched it",
      { spec: pools(A, { team: "b" }) },
      one({}, { subnet_id: "subnet-00000001" }),
      { "i-1": { team: "b" } },
      DRIFT,
    ],
    [
      "where several pools fit, only the tags that they share count",
      { spec: pools({ ...A, n: "1" }, { ...A, n: "2" }) },
      one({}),
      { "i-1": A },
      DRIFT,
    ],
    ["a single instance is tagged by us after its launch", { spec: { ...SINGLE, tags: A } }, one({}), { "i-1": A }],
    [
      "a new single instance starts with the spec's tags, even ignored ones",
      { spec: { ...SINGLE, tags: A, ignore_changes: ["tags"] } },
      one({}),
      { "i-1": A },
    ],
    [
      "after that, ignored tags are left to their owner",
      { spec: { ...SINGLE, tags: A, ignore_changes: ["tags"] }, fleet: TAGGED },
      one({}),
      {},
    ],
  ])("%s", (...[, given, read, expected, drift]) => {
    const outcome = pass(running(given), read);
    const { inventory, ...specs } = world(outcome.record, read);
    const repairs =
      outcome.serving && inventory ? repairsOf(outcome.record, outcome.serving, { ...specs, inventory }) : [];
    expect(Object.fromEntries(repairs.map(({ ids, changes }) => [ids.join(), changes]))).toEqual(expected);
    expect(outcome).toMatchObject({ drift, next: repairs.length > 0 ? "TagInstances old" : "rest" });
  });
});

const justTagged = running({
  spec: VOLUMES,
  fleet: { tagging: { last: { digest: digest([{ ids: ["vol-1"], changes: A }]), at: NOW } } },
});
const lostTag = after(running({ spec: { ...VOLUMES, ...REPORT }, fleet: TAGGED }), disk({}));

describe("when to tag", () => {
  test.each<Row>([
    [
      "the repair that was just made is not made again on a stale read",
      justTagged,
      { ...disk({}), later: 9 * SECOND },
      { next: "wait" },
    ],
    [
      "it is made again after ten seconds",
      justTagged,
      { ...disk({}), later: 10 * SECOND },
      { next: "TagInstances old" },
    ],
    [
      "a repair that failed waits for its backoff",
      running({ spec: VOLUMES, backoffs: { tag: backoff(NOW + 4 * SECOND) } }),
      disk({}),
      { seconds: 4 },
    ],
    ["nothing is tagged while paused", running({ spec: VOLUMES, paused: true }), disk({}), { next: "rest" }],
    [
      "a successor's volumes are tagged while it is on trial",
      replacing({ spec: VOLUMES }),
      {
        new: { fulfilled: 1 },
        instances: { new: [instance("i-1", { volumeIds: ["vol-1"] })] },
        volumes: { "vol-1": {} },
      },
      { next: "TagInstances new" },
    ],
    [
      "once its tags have been seen, losing one is drift",
      after(running({ spec: VOLUMES }), disk(A)),
      disk({}),
      { drift: DRIFT },
    ],
    [
      "a pending instance may not have its volumes yet, so they are still new",
      after(running({ spec: VOLUMES }), one({}, { state: "pending" })),
      disk({}),
      { drift: undefined },
    ],
    ["that drift outlasts a read without the instances", lostTag, {}, { drift: DRIFT }],
    ["it ends when the instances show the tag again", lostTag, disk(A), { drift: undefined }],
  ])("%s", check);
});

const kept = running({ kept: [{ id: "sfr-older", backend: "spot-fleet" }] });
const mixed = [
  instance("i-1"),
  instance("i-2"),
  instance("i-3", {}, { lifecycle: "on-demand" }),
  instance("i-4", {}, { state: "stopped" }),
];

describe("what a read-back records", () => {
  test.each<Row>([
    [
      "billed instances are counted by pool",
      running(),
      { instances: { old: mixed } },
      {
        record: {
          pools: [
            { lifecycle: "on-demand", count: 1 },
            { lifecycle: "spot", count: 2 },
          ],
        },
      },
    ],
    [
      "a cancelled fleet is listed as kept while its instances run",
      kept,
      { instances: { older: [instance("i-9")] } },
      { record: { kept: [{ id: "sfr-older" }] } },
    ],
    ["it is dropped when they are gone", kept, { instances: true }, { record: { kept: [] } }],
  ])("%s", check);
});
