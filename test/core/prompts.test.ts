import { describe, expect, test } from "vitest";
import { isUrgent, noticed } from "../../src/core/prompts.ts";
import type { Prompt } from "../../src/model/backend.ts";
import type { Notice, Resource } from "../../src/model/resource.ts";
import type { Write } from "../../src/model/writes.ts";
import { check, type Row } from "./outcome.ts";
import { ago, frozen, HOUR, handedOver, NOW, patchTo, replacing, retiring, running, SECOND, wrote } from "./support.ts";

const written = (state: Write["state"], ms: number) =>
  running({ fleet: { writes: wrote(patchTo({}), state, ago(ms)) } });

describe("whether an event cannot wait for the next poll", () => {
  test.each<[title: string, given: Resource, id: string, about: Prompt["about"], urgent: boolean]>([
    ["the end of the serving fleet is urgent", running(), "sfr-old", "end", true],
    ["the end of a successor is urgent", replacing(), "sfr-new", "end", true],
    ["an end is urgent even during a write of ours", written("sent", 0), "sfr-old", "end", true],
    ["the end of a retiring fleet is expected", handedOver(retiring("cancelling")), "sfr-old", "end", false],
    ["another resource's fleet is not our concern", running(), "sfr-other", "end", false],
    ["instances coming and going can wait", running(), "sfr-old", "instances", false],
    ["someone else's change of settings is urgent", running(), "sfr-old", "settings", true],
    ["a change during an unconfirmed write may be ours", written("accepted", HOUR), "sfr-old", "settings", false],
    ["a change just after we saw our write may be ours", written("seen", 9 * SECOND), "sfr-old", "settings", false],
    ["a change ten seconds after that is someone else's", written("seen", 10 * SECOND), "sfr-old", "settings", true],
  ])("%s", (_, given, id, about, urgent) => expect(isUrgent(frozen(given), { id, about }, NOW)).toBe(urgent));
});

describe("answering an event", () => {
  test.each<Row>([
    [
      "a resource at rest is read back",
      running({ promptedAt: ago(SECOND) }),
      {},
      { next: "ReadBack", record: { promptedAt: ago(SECOND) } },
    ],
    [
      "a read-back that began after the event answers it",
      running({ promptedAt: ago(SECOND) }),
      { instances: true },
      { next: "rest", record: { promptedAt: undefined } },
    ],
    [
      "an event that came during the read asks for another",
      running({ promptedAt: NOW }),
      { instances: true },
      { seconds: 1, record: { promptedAt: NOW } },
    ],
  ])("%s", check);
});

const warning = (instanceId: string): Notice => ({ reason: "InterruptionWarning", instanceId });
const warnings = (count: number) => Array.from({ length: count }, (_, index) => warning(`i-${index}`));

describe("notices about instances", () => {
  test.each<[title: string, notices: Notice[], events: number, remembered: number]>([
    ["a notice is announced", [warning("i-1")], 1, 1],
    ["one that comes twice is announced once", [warning("i-1"), warning("i-1")], 1, 1],
    ["each instance has its own", warnings(2), 2, 2],
    ["each kind has its own", [warning("i-1"), { reason: "RebalanceRecommendation", instanceId: "i-1" }], 2, 2],
    ["only the last twenty are remembered", [...warnings(25), warning("i-24")], 25, 20],
  ])("%s", (_, notices, events, remembered) => {
    const resource = notices.reduce((current, notice) => noticed(frozen(current), [notice]), running());
    expect([resource.outbox.events.length, resource.notices.length]).toEqual([events, remembered]);
  });

  test("those that come together make one event of each kind, which leaves out the known and the doubled", () => {
    const known = noticed(running(), [warning("i-0")], NOW);
    const risk: Notice = { reason: "RebalanceRecommendation", instanceId: "i-0" };
    const { outbox, notices } = noticed(frozen(known), [...warnings(30), risk, ...warnings(30)], NOW);
    expect(outbox.events.slice(1).map(({ message }) => message)).toEqual([
      expect.stringMatching(/^29 instances have their two-minute notice.* Among them: i-1, i-2, .* i-10\.$/),
      "i-0 is at a raised risk of interruption.",
    ]);
    expect(notices).toHaveLength(31);
  });
});
