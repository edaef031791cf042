import { describe, expect, test } from "vitest";
import { sliceOf, VOLUMES_PER_READ } from "../../src/core/fleet/sweep.ts";
import { EMPTY_OUTBOX, type Resource, servingOf } from "../../src/model/resource.ts";
import { pass } from "./outcome.ts";
import { ago, HOUR, hash, instance, launching, REPORT, running, SECOND, serving, world } from "./support.ts";

const TAGGED = launching({ volume_tags: { team: "a" } });
// Two of these fill a read, so five take three.
const INSTANCES = ["i-e", "i-d", "i-c", "i-b", "i-a"].map((id) =>
  instance(id, { volumeIds: Array.from({ length: VOLUMES_PER_READ / 2 }, (_, index) => `vol-${id}-${index}`) }),
);

/** Reads the slice that the record asks for. `teams` has the tag of an instance's volumes, where it is not `a`. */
function look(resource: Resource, seconds: number, teams: Record<string, string> = {}) {
  const { slice } = sliceOf(servingOf(resource) ?? serving(), INSTANCES, world(resource));
  const volumes = Object.fromEntries(
    slice.flatMap(({ facts, volumeIds }) => volumeIds.map((id) => [id, { team: teams[facts.id] ?? "a" }])),
  );
  const outcome = pass(resource, { instances: { old: INSTANCES }, volumes, later: seconds * SECOND });
  return {
    ...outcome,
    read: slice.map(({ facts }) => facts.id).join(" "),
    record: { ...outcome.record, outbox: EMPTY_OUTBOX },
  };
}

function looks(given: Resource, teams: Record<string, string>[]) {
  let resource = given;
  return teams.map((each, index) => {
    const outcome = look(resource, index, each);
    resource = outcome.record;
    return outcome;
  });
}

describe("a fleet with more volumes than one read takes", () => {
  test("settles only once every slice has been seen with its tags", () => {
    const outcomes = looks(running({ spec: TAGGED, settled: { generation: 0 } }), [{}, { "i-d": "none" }, {}, {}]);
    expect(outcomes.map(({ read, next, settled }) => [read, next, settled])).toEqual([
      ["i-a i-b", "wait", false],
      ["i-c i-d", "TagInstances old", false],
      ["i-c i-d", "wait", false],
      ["i-e", "rest", true],
    ]);
    expect(outcomes.map(({ drift }) => drift)).toEqual([undefined, undefined, undefined, undefined]);
    expect(outcomes.at(-1)?.serving?.tagging).toEqual({ taggedThrough: ago(HOUR) });
  });

  test("is watched for drift a slice at a time, with no execution", () => {
    const quiet = running({ spec: TAGGED, fleet: { tagging: { taggedThrough: ago(HOUR) } } });
    expect(looks(quiet, [{}, {}, {}, {}]).map(({ read, next }) => `${read}: ${next}`)).toEqual([
      "i-a i-b: rest",
      "i-c i-d: rest",
      "i-e: rest",
      "i-a i-b: rest",
    ]);
  });

  test("keeps reporting drift in one slice until a whole sweep has shown none", () => {
    const quiet = running({ spec: { ...TAGGED, ...REPORT }, fleet: { tagging: { taggedThrough: ago(HOUR) } } });
    const drifted = { "i-c": "b" };
    const outcomes = looks(quiet, [drifted, drifted, drifted, drifted, drifted, {}, {}, {}, {}]);
    expect(outcomes.map(({ drift }) => drift !== undefined)).toEqual([false, ...Array(7).fill(true), false]);
  });

  test("starts again when an edit changes the tags half-way", () => {
    const { record } = look(running({ spec: TAGGED }), 0);
    const desired = { ...record.desired, generation: 2, spec: hash(launching({ volume_tags: { team: "b" } })) };
    const edited = look({ ...record, desired, validatedGeneration: 2 }, 1, { "i-c": "b", "i-d": "b" });
    expect(edited).toMatchObject({ read: "i-c i-d", settled: false });
    expect(look(edited.record, 2)).toMatchObject({ read: "i-a i-b", next: "TagInstances old", drift: undefined });
  });
});
