import { describe, expect, test } from "vitest";
import { answered, callsOf, inLine, seen, sending } from "../../src/core/fleet/writes.ts";
import type { Answer, RefusalMeaning } from "../../src/model/backend.ts";
import { NO_WRITES, type Write, type Writes } from "../../src/model/writes.ts";
import { ago, BAD_IMAGE, frozen, MINUTE, NOW, patchTo, wrote } from "./support.ts";

const THREE = frozen(patchTo({ target_capacity: 3 }));
const TEN = frozen(patchTo({ target_capacity: 10 }));
const MIXED = frozen(patchTo({}, ["target_capacity"], { added: "a", removed: null }));
const EARLIER = ago(MINUTE);
const THREE_IN_DOUBT = [{ ...THREE.target, until: EARLIER + 5 * MINUTE }];
const three = (state: Write["state"]) => frozen(wrote(THREE, state, EARLIER));

describe("the calls of a patch", () => {
  test.each([
    ["settings take one call", THREE, [[["target_capacity"], {}]]],
    ["tags alone take no modify call", patchTo({}, [], { a: "1", b: "2" }), [[[], { a: "1", b: "2" }]]],
    [
      "settings go first, then tags are removed, then added",
      MIXED,
      [
        [["target_capacity"], {}],
        [[], { removed: null }],
        [[], { added: "a" }],
      ],
    ],
    ["an empty patch takes none", patchTo({}, []), []],
  ])("%s", (_, patch, calls) => expect(callsOf(patch).map(({ settings, tags }) => [settings, tags])).toEqual(calls));
});

type Case = [title: string, writes: Writes, expected: object];
const has = (...[, writes, expected]: Case) => expect(writes).toMatchObject(expected);

describe("sending", () => {
  test.each<Case>([
    [
      "a write is on record as sent, and uses a try",
      sending(NO_WRITES, TEN, NOW),
      { latest: { patch: TEN, state: "sent", at: NOW }, inDoubt: [], tries: 1 },
    ],
    [
      "an accepted write that is overtaken unseen stays in doubt for five minutes",
      sending(three("accepted"), TEN, NOW),
      { inDoubt: THREE_IN_DOUBT, tries: 2 },
    ],
    [
      "a partial write that is overtaken stays in doubt",
      sending(three("partial"), TEN, NOW),
      { inDoubt: THREE_IN_DOUBT },
    ],
    ["an accepted write that is only repeated does not", sending(three("accepted"), THREE, NOW), { inDoubt: [] }],
    [
      "a write with no answer stays in doubt even when it is repeated",
      sending(three("sent"), THREE, NOW),
      { inDoubt: THREE_IN_DOUBT },
    ],
    [
      "one target is in doubt once, from its last call",
      sending(sending(three("sent"), THREE, NOW), THREE, NOW),
      { inDoubt: [{ until: NOW + 5 * MINUTE }] },
    ],
  ])("%s", has);
});

const DONE: Answer = { is: "done", value: {} };
const refusal = (meaning: RefusalMeaning): Answer => ({ is: "refused", meaning, cause: BAD_IMAGE });

describe("EC2's answer", () => {
  test.each<Case>([
    [
      "an accepted write clears the last error",
      answered({ ...NO_WRITES, lastError: BAD_IMAGE }, TEN, [TEN], DONE, NOW),
      { latest: { state: "accepted", at: NOW }, tries: 1, lastError: undefined },
    ],
    [
      "with no answer the write may have landed",
      answered(NO_WRITES, TEN, [], { is: "unknown", cause: BAD_IMAGE }, NOW),
      { latest: { state: "sent" }, tries: 1, lastError: BAD_IMAGE },
    ],
    [
      "a refused write leaves the one before it as the latest",
      answered(three("accepted"), TEN, [], refusal("refused"), NOW),
      { latest: { patch: THREE }, inDoubt: [], tries: 2, lastError: BAD_IMAGE },
    ],
    [
      "a throttled write uses up no try",
      answered(three("accepted"), TEN, [], refusal("throttled"), NOW),
      { latest: { patch: THREE }, tries: 1 },
    ],
  ])("%s", has);

  test("a write refused halfway is remembered as the part that went through", () => {
    const { latest } = answered(NO_WRITES, MIXED, callsOf(MIXED).slice(0, 2), refusal("refused"), NOW);
    expect(latest).toEqual({ state: "partial", at: NOW, patch: { ...MIXED, tags: { removed: null } } });
  });
});

const shown = (state: Write["state"]) =>
  seen(three(state), { patch: THREE, state, at: EARLIER }, patchTo({ target_capacity: 3 }).target, NOW);

describe("seeing a write", () => {
  test.each<Case>([
    [
      "an accepted write is over, and older values are distrusted from now",
      shown("accepted"),
      { latest: { state: "seen", at: NOW }, inDoubt: [] },
    ],
    [
      "a write with no answer may still be on its way",
      shown("sent"),
      { latest: { state: "seen" }, inDoubt: THREE_IN_DOUBT },
    ],
    [
      "a fleet in line has all its tries again, and keeps its doubts",
      inLine(shown("sent"), NOW),
      { latest: { state: "seen" }, inDoubt: THREE_IN_DOUBT, tries: 0 },
    ],
    [
      "a write that no read has shown stays in doubt once its field is left alone",
      inLine(three("accepted"), NOW),
      { latest: undefined, inDoubt: THREE_IN_DOUBT },
    ],
    [
      "a doubt ends when the fleet is in line after the longest lag",
      inLine(shown("sent"), NOW + 5 * MINUTE),
      { inDoubt: [] },
    ],
  ])("%s", has);
});
