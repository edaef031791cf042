import { describe, expect, test } from "vitest";
import { adoptTemplates } from "../../src/core/templates/adopt.ts";
import { retriedIfOurs, suspectAfter, suspectTemplates } from "../../src/core/templates/loss.ts";
import { isTooNew, made, making, notMade } from "../../src/core/templates/make.ts";
import { beginTidying, templateNeeds } from "../../src/core/templates/tidy.ts";
import { type Resource, withTemplate } from "../../src/model/resource.ts";
import { type ListedVersion, type TemplateRecord, templateDigest } from "../../src/model/templates.ts";
import { ownedTemplatesOf, type Spec } from "../../src/spec/index.ts";
import {
  ago,
  BAD_IMAGE,
  backoff,
  CANCELLED,
  candidate,
  fresh,
  frozen,
  type Given,
  HOUR,
  hash,
  MINUTE,
  NOW,
  type Read,
  running,
  SECOND,
  world,
} from "./support.ts";

const ID = "lt-0000000000000000a";
const NAME = "spotkeeper/web/first";
const UNKNOWN = { reason: "InvalidLaunchTemplateId.NotFound", message: "No.", canPass: false };

/** A template for each letter, which ends its image's id. */
const owning = (...letters: string[]) => ({
  launch_template_config: letters.map((letter) => ({
    launch_template: { ami: `ami-0000000000000000${letter}`, instance_type: "m5.large" },
  })),
});
const specWith = (...letters: string[]): Spec => JSON.parse(hash(owning(...letters)));
const templateOf = (letter: string) => ownedTemplatesOf(specWith(letter))[0] ?? expect.unreachable();
const version = (number: number, letter: string) => ({ digest: templateDigest(templateOf(letter)), number });
const [A, B] = [version(1, "a"), version(2, "b")];

function recorded(rest: Partial<TemplateRecord> = {}): TemplateRecord {
  return { name: NAME, id: ID, versions: [A], madeAt: ago(HOUR), tidied: { default: 1, at: ago(HOUR) }, ...rest };
}
const owner = (template: Partial<TemplateRecord> = {}, given: Given = {}) =>
  frozen(running({ spec: owning("a"), templates: [recorded(template)], ...given }));
const events = ({ outbox }: Resource) => outbox.events.map(({ reason }) => reason).filter((one) => one !== "Submitted");

describe("making a version", () => {
  const begin = (resource: Resource, ...letters: string[]) =>
    making(resource, specWith(...letters), templateOf("b"), "token", NOW);
  const NEW = "spotkeeper/web/token";

  test.each<[string, Resource, string[], string, string]>([
    ["a first template is named after its token", fresh(), ["b"], NEW, "token"],
    ["an edit goes into the template that there is", owner(), ["b"], NAME, "token"],
    ["a template that the spec still uses is not shared", owner(), ["a", "b"], NEW, "token"],
    ["unless that version is lost", owner({ versions: [{ ...A, lost: true }] }), ["a", "b"], NAME, "token"],
    ["a closed one takes no version", owner({ closed: true }), ["b"], NEW, "token"],
    ["a second try has the first one's token", owner({ pending: { ...B, token: "1st" } }), ["b"], NAME, "1st"],
    ["but not that of other content", owner({ pending: { digest: "other", token: "1st" } }), ["b"], NAME, "token"],
  ])("%s", (_, resource, letters, name, token) => {
    expect(begin(resource, ...letters).sent).toMatchObject({ name, pending: { token }, tidied: undefined });
  });

  test.each<[string, Resource, Partial<TemplateRecord>]>([
    ["a template that one call made is tidy", fresh(), { tidied: { default: 2, at: NOW }, doubtUntil: undefined }],
    ["a further version is to be tidied", owner(), { versions: [A, B], tidied: undefined, doubtUntil: undefined }],
    ["an earlier call may still land", owner({ doubtUntil: NOW + SECOND }), { doubtUntil: NOW + SECOND }],
  ])("once EC2 has answered, %s", (_, resource, expected) => {
    const call = begin(resource, "b");
    const once = made(withTemplate(resource, call.sent), call, ID, 2, NOW);
    expect(once.templates).toEqual([expect.objectContaining({ id: ID, ...expected })]);
    expect(made(once, call, ID, 3, NOW)).toBe(once);
  });

  test.each([fresh(), owner()])(
    "a refusal leaves the record as it was, unless another call is out (%#)",
    (resource) => {
      const call = begin(resource, "b");
      expect(notMade(withTemplate(resource, call.sent), call).templates).toEqual(resource.templates);
      const overtaken = withTemplate(resource, { ...call.sent, madeAt: NOW + 1 });
      expect(notMade(overtaken, call)).toBe(overtaken);
    },
  );

  test.each([
    ["InvalidLaunchTemplateId.VersionNotFound", "", MINUTE, true],
    ["InvalidSpotFleetRequestConfig", `The specified launch template, ${ID}, does not exist.`, MINUTE, true],
    ["InvalidSpotFleetRequestConfig", "The subnet does not exist.", MINUTE, false],
    ["InvalidLaunchTemplateId.NotFound", "", 5 * MINUTE, false],
  ])("%s '%s' after %d ms is EC2's lag: %s", (reason, message, age, expected) => {
    expect(isTooNew(owner({ madeAt: ago(age) }), { reason, message }, NOW)).toBe(expected);
  });
});

describe("what a template needs", () => {
  const TWO = { versions: [A, B] };
  const tidy = (...keep: number[]) => [{ task: { step: "TidyTemplate", name: NAME, keep } }];
  const CHECK = [{ task: { step: "TidyTemplate", name: NAME } }];
  const ROLLING = { beside: [candidate("launching", owning("a"))] };
  const naming = (version: string) => ({
    launch_template_config: [{ launch_template_specification: { id: ID, version } }],
  });
  const DELETING = { deleting: { at: NOW } } as Given;

  test.each<[string, Resource, Read, object[]]>([
    ["nothing when it is tidy", owner(), {}, []],
    ["an unused version goes", owner(TWO), {}, tidy(1)],
    ["the default follows the fleet", owner(TWO, { spec: owning("b") }), {}, tidy(2)],
    ["the newest spec's version stays", owner(TWO, { edit: owning("b") }), {}, []],
    [
      "as does the one to go back to",
      owner(TWO, { spec: owning("b"), fleet: { refresh: { from: hash(owning("a")), at: NOW } } }),
      {},
      tidy(2, 1),
    ],
    ["and one that the fleet was pointed at", owner(TWO), { old: { settings: naming("2") } }, []],
    ["all stay for an alias", owner(TWO), { old: { settings: naming("$Latest") } }, []],
    ["an unused template goes", owner({}, { spec: {} }), {}, tidy()],
    ["a call in doubt is waited for", owner({ ...TWO, doubtUntil: NOW + SECOND }), {}, [{ wakeAt: NOW + SECOND }]],
    ["and a backoff", owner(TWO, { backoffs: { templates: backoff(NOW + MINUTE) } }), {}, [{ wakeAt: NOW + MINUTE }]],
    ["nothing goes while the fleet is being modified", owner(TWO), { old: { state: "modifying" } }, []],
    ["or when it is gone", owner(TWO), { old: CANCELLED }, []],
    ["but a suspect one is checked", owner({ suspect: true }), { old: CANCELLED }, CHECK],
    [
      "once EC2 must show it",
      owner({ suspect: true, madeAt: NOW }),
      { old: CANCELLED },
      [{ wakeAt: NOW + 5 * MINUTE }],
    ],
    ["beside a second fleet it is only checked", owner(TWO, ROLLING), {}, CHECK],
    ["every five minutes", owner({ ...TWO, checkedAt: ago(4 * MINUTE) }, ROLLING), {}, []],
    ["a delete waits for the fleet", owner({}, DELETING), {}, []],
    ["and then takes the template", owner({}, { ...DELETING, fleets: [] }), {}, tidy()],
  ])("%s", (_, resource, read, expected) => {
    expect(templateNeeds(resource, world(resource, read))).toEqual(expected);
  });
});

describe("tidying", () => {
  const THEIRS = { number: 9 };
  const NOTHING = { do: "nothing" };
  const prune = (...versions: number[]) => ({ do: "prune", default: 1, versions });
  const LOST = [{ ...A, lost: true }];
  const NEW = { madeAt: ago(MINUTE) };

  test.each<[string, Partial<TemplateRecord>, number[] | undefined, ListedVersion[] | undefined, object, unknown]>([
    ["an unused version leaves the record first", { versions: [A, B] }, [1], [A, B], prune(2), { versions: [A] }],
    ["also if the listing is too old to show it", { versions: [A, B] }, [1], [A], prune(2), { versions: [A] }],
    ["one that a lost call made goes too, but no outsider's", {}, [1], [A, B, THEIRS], prune(2), { versions: [A] }],
    ["a template is closed before it is deleted", {}, [], [A], { do: "delete" }, { closed: true, versions: [] }],
    ["and forgotten once it is unknown", {}, [], undefined, NOTHING, undefined],
    ["unless it is new", NEW, [], undefined, NOTHING, { versions: [A] }],
    ["one in use that is unknown is lost", {}, [1], undefined, NOTHING, { closed: true, versions: LOST }],
    ["as is a version", {}, [1], [THEIRS], NOTHING, { versions: LOST }],
    ["unless it is new", NEW, [1], [], prune(), { versions: [A] }],
    ["a check removes nothing", { versions: [A, B] }, undefined, [A, B], NOTHING, { versions: [A, B], checkedAt: NOW }],
    ["and finds a loss", { suspect: true }, undefined, [THEIRS], NOTHING, { versions: LOST, suspect: undefined }],
  ])("%s", (_, template, keep, listed, calls, expected) => {
    const begun = beginTidying(owner(template), { step: "TidyTemplate", name: NAME, keep }, listed, NOW);
    expect(begun.calls).toEqual(calls);
    expect(begun.resource.templates?.[0]).toEqual(expected && expect.objectContaining(expected));
    const isLost = begun.resource.templates?.[0]?.versions.some(({ lost }) => lost);
    expect(events(begun.resource)).toEqual(isLost ? ["TemplateDeleted"] : []);
  });
});

describe("suspecting a loss", () => {
  const listing = ($Default: string) => [{ id: ID, $Default, $Latest: "9" }];

  test.each<[string, Partial<TemplateRecord>, ReturnType<typeof listing> | undefined, true | undefined]>([
    ["not while the default is ours", {}, listing("1"), undefined],
    ["when it has moved", {}, listing("9"), true],
    ["when the template is not listed", {}, [], true],
    ["not if templates were not read", {}, undefined, undefined],
    ["nor while the listing may be stale", { tidied: { default: 1, at: ago(MINUTE) } }, [], undefined],
  ])("%s", (_, template, templates, expected) => {
    const resource = owner(template);
    const seen = { ...world(resource), inventory: { instances: new Map(), volumeTags: new Map(), templates } };
    expect(suspectTemplates(resource, seen).templates?.[0]?.suspect).toBe(expected);
  });

  test.each([
    ["a missing template of ours", owner(), UNKNOWN, true],
    ["a missing template of the user's", running(), UNKNOWN, false],
    ["another refusal", owner(), BAD_IMAGE, false],
  ])("after %s", (_, resource, cause, expected) => {
    expect(suspectAfter(resource, cause).templates?.[0]?.suspect ?? false).toBe(expected);
    expect(retriedIfOurs(resource, cause).canPass).toBe(expected);
  });
});

test.each<[string, TemplateRecord, TemplateRecord[]]>([
  ["the same template", recorded({ versions: [B] }), []],
  ["the same content", recorded({ name: "later" }), [recorded({ versions: [{ ...A, lost: true }] })]],
  ["nothing else", recorded({ name: "later", versions: [B] }), [recorded()]],
])("an adopted template takes the place of %s", (_, found, rest) => {
  expect(adoptTemplates(owner(), [found]).templates).toEqual([found, ...rest]);
});

test("an adopted version that was made again leaves the instances of the first one current", () => {
  const again = { ...A, number: 7 };
  expect(adoptTemplates(owner(), [recorded({ versions: [again] })]).templates).toEqual([
    recorded({ versions: [{ ...A, lost: true }, again] }),
  ]);
});
