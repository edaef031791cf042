import pMap from "p-map";
import { distinct, groupBy } from "../../src/lib/collections.ts";
import { edits as allEdits, respellings as allRespellings, type Sample } from "../../test/spec/samples.ts";
import { type Context, ensure, type Result, type Verdict } from "../section.ts";
import { AT_ONCE, listFleets, submit, withStack } from "../support/stack.ts";
import type { Table } from "../support/tables.ts";
import { askPeer, OBSTACLES, type PeerAnswer } from "./edits-peer.ts";

const MAX_NAMES_SHOWN = 12;

interface Pair {
  name: string;
  isEdit: boolean;
  /** The plan's action. */
  ours: string;
  peer: PeerAnswer | undefined;
}

/** Each distinct first spec becomes a running fleet, and the second is planned against it through the API. */
function askOurs(samples: readonly Sample[]): Promise<string[]> {
  return withStack({ simulator: { timings: AT_ONCE } }, async (stack) => {
    const texts = distinct(samples.map(({ before }) => JSON.stringify(before)));
    const nameOf = (text: string): string => `base-${texts.indexOf(text)}`;
    const bases = texts.map((text) => ({ name: nameOf(text), spec: JSON.parse(text) }));
    await submit(stack, bases);
    await stack.untilIdle();
    const stuck = (await listFleets(stack)).find(({ status }) => status.phase !== "active");
    ensure(!stuck, `This spec did not become active: ${JSON.stringify(stuck?.spec)} ${stuck?.status.failure?.message}`);

    const plan = async (name: string, spec: object): Promise<string> =>
      (await stack.client.fleets.plan(name, spec)).action;
    for (const { name, spec } of bases) {
      ensure((await plan(name, spec)) === "none", `This spec plans a change with no edit: ${JSON.stringify(spec)}`);
    }
    return pMap(samples, ({ before, after }) => plan(nameOf(JSON.stringify(before)), after), { concurrency: 8 });
  });
}

function peerAction({ peer }: Pair): string | undefined {
  return peer && "action" in peer ? peer.action : undefined;
}

function isRight({ isEdit }: Pair, action: string | undefined): boolean {
  return isEdit === (action !== "none");
}

function judge(work: string, pairs: readonly Pair[], withPeer: boolean): Verdict {
  const score = (some: readonly Pair[], actionOf: (pair: Pair) => string | undefined): string =>
    `${some.filter((pair) => isRight(pair, actionOf(pair))).length} of ${some.length}`;
  const shared = pairs.filter(peerAction);
  const overAll = score(pairs, ({ ours }) => ours);
  return {
    work,
    ours: withPeer ? `${score(shared, ({ ours }) => ours)} (${overAll} counting those set apart)` : overAll,
    peer: withPeer ? score(shared, peerAction) : undefined,
    target: "all",
    met: pairs.every((pair) => isRight(pair, pair.ours)),
  };
}

function findingsOn(pair: Pair): string[] {
  const { isEdit, ours, peer } = pair;
  const wrong = (tool: string, action: string): string[] =>
    isRight(pair, action) ? [] : [`${tool} ${isEdit ? "misses the edit" : `plans \`${action}\` for the respelling`}`];
  if (!peer) return wrong("spotkeeper", ours);
  const theirs =
    "action" in peer
      ? wrong("OpenTofu", peer.action)
      : [`${isEdit ? "Edit" : "Respelling"} set apart: ${OBSTACLES[peer.obstacle]}`];
  return [...wrong("spotkeeper", ours), ...theirs];
}

function findings(pairs: readonly Pair[]): Table {
  const all = pairs.flatMap((pair) => findingsOn(pair).map((finding) => ({ finding, name: pair.name })));
  return [...groupBy(all, ({ finding }) => finding)].map(([finding, some]) => {
    const shown = some.slice(0, MAX_NAMES_SHOWN).map(({ name }) => name.replace(/^fleet (\S+)/, "`$1`"));
    const more = some.length > shown.length ? [`and ${some.length - shown.length} more`] : [];
    return { Finding: finding, Pairs: some.length, Which: [...shown, ...more].join("; ") };
  });
}

export async function edits(context: Context): Promise<Result> {
  const chosen = (all: readonly Sample[]): Sample[] =>
    all.filter(({ inTerraform }) => inTerraform).filter((_, index) => !context.quick || index % 8 === 0);
  const edited = chosen(allEdits);
  const samples = [...edited, ...chosen(allRespellings)];
  const ours = await askOurs(samples);
  const peer = context.peer ? await askPeer(context.scratch, samples) : undefined;
  const pairs = samples.map(
    (sample, index): Pair => ({
      name: sample.name,
      isEdit: index < edited.length,
      ours: ours[index] ?? "",
      peer: peer?.get(sample),
    }),
  );
  return {
    verdicts: [
      judge("Single-field edits seen", pairs.slice(0, edited.length), context.peer),
      judge("Respellings ignored", pairs.slice(edited.length), context.peer),
    ],
    tables: [findings(pairs)],
    notes: [
      "Each pair is a spec that is applied and a second that is then planned, over the attributes that both tools have. Any planned change counts as seen.",
      "Pairs that are set apart count neither for nor against OpenTofu. The JSON file has every pair, with OpenTofu's errors.",
      "The pairs come from our own tests, so they follow our idea of the same value.",
    ],
    data: pairs,
  };
}
