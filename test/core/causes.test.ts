import { describe, expect, test } from "vitest";
import { freshnessOf } from "../../src/core/status/freshness.ts";
import { troublesOf } from "../../src/core/status/troubles.ts";
import { alertOf, verdictOf } from "../../src/core/status/verdict.ts";
import { findingsIn, kindOf } from "../../src/model/finding.ts";
import type { Resource } from "../../src/model/resource.ts";
import { coverageAfter } from "../../src/watch/coverage.ts";
import { check, type Row } from "./outcome.ts";
import {
  ago,
  BALANCED,
  backoff,
  blocked,
  type Given,
  HOUR,
  LEASE,
  MINUTE,
  NOW,
  observed,
  running,
  SECOND,
  starting,
  WORKED,
  world,
} from "./support.ts";

describe("EC2's words", () => {
  test.each([
    [
      "spotFleetRequestConfigurationInvalid",
      "There is no Spot capacity available that matches your request.",
      "NoSpotCapacity",
    ],
    ["spotFleetRequestConfigurationInvalid", "Your Spot request price is lower than the Spot price.", "PriceTooLow"],
    ["spotFleetRequestConfigurationInvalid", "Invalid IAM instance profile.", "LaunchFailing"],
    ["launchSpecUnusable", "", "PriceTooLow"],
    ["spotInstanceCountLimitExceeded", "", "QuotaReached"],
    ["MaxSpotFleetRequestCountExceeded", "Too many.", "QuotaReached"],
    ["instance-stopped-no-capacity", "", "NoSpotCapacity"],
    ["instance-stopped-by-price", "", "PriceTooLow"],
    ["registerWithLoadBalancersFailed", "", "Unhealthy"],
    ["somethingNew", "Nobody has seen this.", "Unknown"],
  ])("%s, %j, is %s", (reason, message, kind) => expect(kindOf({ reason, message })).toBe(kind));

  test("each cause has its own pools, and the note that all are benched is left out", () => {
    const remarks = [
      { reason: "launchSpecUnusable", message: "c5.large, ami-1a, Linux/UNIX, eu-west-1b: too cheap" },
      { reason: "allLaunchSpecsTemporarilyBlacklisted", message: "Several attempts have failed." },
      { reason: "launchSpecTemporarilyBlacklisted", message: 'Errors in "m5.large, ami-2b, Linux/UNIX": no such key' },
    ];
    expect(findingsIn(remarks)).toMatchObject([
      { reason: "PriceTooLow", pools: [{ instance_type: "c5.large", availability_zone: "eu-west-1b" }] },
      { reason: "LaunchFailing", pools: [{ instance_type: "m5.large" }] },
    ]);
    expect(findingsIn(remarks.toReversed())).toEqual(findingsIn(remarks));
  });
});

const QUOTA = [{ reason: "QuotaReached" as const, pools: [], says: ["Too many."] }];
const short = (forMs: number, findings?: typeof QUOTA, given: Given = {}) =>
  running({
    fleet: { observed: observed({ fulfilled: 1 }), timeline: { ...WORKED, shortSince: ago(forMs), findings } },
    ...given,
  });
const troubles = (resource: Resource) => troublesOf(resource, world(resource, {}));
const DRIFT = { reason: "CapacityChanged", message: "It is 1." };

test.each<[string, Resource, string, string[]]>([
  ["all is well", running(), "ok active", []],
  ["a first fleet launches", starting(), "busy creating", []],
  ["short for a moment", short(SECOND, []), "busy short", ["Unknown"]],
  ["short, and EC2 may still be launching", short(MINUTE, []), "busy short", ["NoSpotCapacity"]],
  ["short, and EC2 is silent", short(3 * MINUTE, []), "attention short", ["NoSpotCapacity"]],
  ["short, and EC2 has not been asked", short(3 * MINUTE), "attention short", ["Unknown"]],
  ["short, and EC2 has said why", short(SECOND, QUOTA), "attention short", ["QuotaReached"]],
  [
    "what serves comes before an edit",
    short(HOUR, QUOTA, { failure: { ...blocked(), reason: "Unhealthy" } }),
    "attention failed",
    ["QuotaReached", "Unhealthy"],
  ],
  [
    "what is sure comes before a guess",
    short(MINUTE, [], { drift: DRIFT }),
    "attention drifted",
    ["CapacityChanged", "NoSpotCapacity"],
  ],
  [
    "blindness comes before all",
    short(HOUR, QUOTA, { backoffs: { observe: backoff(NOW) } }),
    "attention stale",
    ["NotObserved", "QuotaReached"],
  ],
  ["paused", running({ paused: true }), "attention paused", ["Paused"]],
  [
    "a timeout keeps its findings",
    running({ failure: { ...blocked(), reason: "Timeout", findings: QUOTA } }),
    "attention failed",
    ["QuotaReached"],
  ],
])("the verdict when %s", (_, resource, verdict, reasons) => {
  const { level, label } = verdictOf(resource, troubles(resource));
  expect([`${level} ${label}`, troubles(resource).map(({ reason }) => reason)]).toEqual([verdict, reasons]);
});

test.each<[string, Resource, string | undefined, boolean]>([
  ["not before the alarm", short(14 * MINUTE, QUOTA), undefined, false],
  ["with the alarm", short(15 * MINUTE, QUOTA), "QuotaReached", true],
  ["not twice", short(HOUR, QUOTA, { alerted: "QuotaReached" }), "QuotaReached", false],
  ["again for another cause", short(HOUR, [], { alerted: "QuotaReached" }), "NoSpotCapacity", true],
  ["and is forgotten once all is well", running({ alerted: "QuotaReached" }), undefined, false],
])("an alert goes %s", (_, resource, alerted, isSent) => {
  const alert = alertOf(resource, troubles(resource));
  expect([alert.alerted, alert.cause !== undefined]).toEqual([alerted, isSent]);
});

const old = (given: Given = {}) => running({ observedAt: ago(HOUR), writtenAt: ago(HOUR), ...given });
const held = (forMs: number, given: Given = {}) => old({ lease: { ...LEASE, since: ago(forMs) }, ...given });
const SCANNED = { readAt: ago(MINUTE) };

test.each<[string, Resource, object, number | undefined, boolean]>([
  ["a quiet scan counts", old(), SCANNED, MINUTE, false],
  ["the scan has stayed away", old(), { readAt: ago(11 * MINUTE) }, 11 * MINUTE, true],
  ["the last scan failed", old(), { ...SCANNED, failedAt: NOW }, MINUTE, true],
  ["an earlier scan failed", old(), { ...SCANNED, failedAt: ago(2 * MINUTE) }, MINUTE, false],
  ["the scan failed for this one", old(), { ...SCANNED, missed: { "fleet/web": ago(2 * MINUTE) } }, 2 * MINUTE, true],
  ["the scan failed for another", old(), { ...SCANNED, missed: { "fleet/api": ago(2 * MINUTE) } }, MINUTE, false],
  ["an execution has just begun", held(SECOND), SCANNED, MINUTE, false],
  ["an execution cannot make its first read", held(40 * SECOND), SCANNED, MINUTE, true],
  ["the scan passed over it", held(HOUR, { observedAt: ago(5 * MINUTE) }), SCANNED, 5 * MINUTE, true],
  [
    "an execution reads while the scan cannot",
    held(HOUR, { observedAt: ago(SECOND) }),
    { failedAt: NOW },
    SECOND,
    false,
  ],
  ["an earlier release stored it", old({ observedAt: undefined, writtenAt: NOW }), {}, undefined, false],
])("the age of the figures when %s", (_, resource, scan, age, isStale) => {
  expect(freshnessOf(resource, scan, 10 * MINUTE, NOW)).toEqual({ observedAt: age && ago(age), isStale });
});

const CUT = { readAt: 1, begunAt: 5, resumeAfter: { kind: "fleet", name: "m" } };
test.each([
  ["a whole one", { readAt: 1 }, {}, { readAt: 9 }],
  ["a blind one", { readAt: 1 }, { isBlind: true }, { readAt: 1, failedAt: 9 }],
  ["one that is cut short", { readAt: 1 }, { isCutShort: true }, { readAt: 1, begunAt: 9 }],
  ["the one that ends it", CUT, {}, { readAt: 5 }],
  ["the end of one that was blind", { ...CUT, failedAt: 5 }, {}, { readAt: 1, failedAt: 5 }],
  ["one that misses a resource", { readAt: 1 }, { missed: ["fleet/web"] }, { readAt: 9, missed: { "fleet/web": 1 } }],
  [
    "one that misses it again",
    { readAt: 5, missed: { "fleet/web": 1 } },
    { missed: ["fleet/web"] },
    { readAt: 9, missed: { "fleet/web": 1 } },
  ],
  ["one that gets through it", { readAt: 5, missed: { "fleet/web": 1 } }, {}, { readAt: 9 }],
])("the scan's reach after %s", (_, previous, reach, expected) => {
  const whole = { startedAt: 9, isBlind: false, isCutShort: false, missed: [] };
  expect(coverageAfter({ orphans: [], ...previous }, { ...whole, ...reach })).toEqual(expected);
});

const ILL = { healthy: 0, starting: 0, problems: ["4 of 4 instances are ill."], pools: [] };
const onProbation = (sinceMs: number, lastMs: number) =>
  running({ spec: BALANCED, fleet: { probation: { since: ago(sinceMs), last: { ...ILL, at: ago(lastMs) } } } });

test.each<Row>([
  ["a count that moves is read back during a wait", starting(), { old: { fulfilled: 1 } }, { recounts: true }],
  [
    "one that stands is not",
    starting({ fleet: { observed: observed({ fulfilled: 1 }) } }),
    { old: { fulfilled: 1 } },
    { recounts: false },
  ],
  [
    "a long wait reads back too",
    starting({ fleet: { observed: observed({ fulfilled: 1 }) }, lease: { ...LEASE, since: ago(MINUTE) } }),
    { old: { fulfilled: 1 } },
    { next: "ReadBack" },
  ],
  [
    "an unproven fleet is looked at again soon",
    onProbation(MINUTE, SECOND),
    {},
    { next: "wait", conditions: { Ready: "False Unhealthy" } },
  ],
  ["and seldom once its time is up", onProbation(HOUR, MINUTE), {}, { next: "rest", settled: true }],
  ["but not never", onProbation(HOUR, 5 * MINUTE), { health: false }, { next: "CheckHealth" }],
])("%s", check);
