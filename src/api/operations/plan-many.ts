// Many plans in one request. Each is the one that its own route would give, and so is each refusal.
import pMap from "p-map";
import type { ImagePorts } from "../../commands/images.ts";
import { draftPlan, finishPlan, type PlanPorts } from "../../commands/plan.ts";
import { readProposal } from "../../commands/proposal.ts";
import { invalidField } from "../../commands/refusal.ts";
import { MAX_ANSWER_BYTES } from "../../lib/answer-size.ts";
import type { Ref } from "../../model/resource.ts";
import { describeError } from "../../runtime/log.ts";
import type { Images } from "../../spec/index.ts";
import { withJoinedReads } from "../../store/joined-reads.ts";
import { firstInBytes } from "../fit.ts";
import type { Answer } from "../http.ts";
import { problemOf } from "../middleware/problems.ts";
import type { Plans } from "../model.ts";
import { planView } from "../plan-view.ts";
import { type ApiRequest, checkedName, fieldsOf, pinnedImages, plannedCause, requiredBody } from "../request.ts";
import { MAX_PLANS } from "../routes.ts";
import { setRequestOf } from "../set-request.ts";
import { ok } from "./common.ts";

/** No plan's questions to AWS begin after this, which leaves the last time to end before API Gateway gives up. */
const BEGIN_WITHIN_MS = 15_000;
const ASKING_AT_ONCE = 8;

type Outcome<T> = { value: T } | { error: unknown };

export async function planMany(given: PlanPorts & ImagePorts, request: ApiRequest): Promise<Answer> {
  const table = withJoinedReads(given.table);
  const ports = { ...given, table, documents: given.documents.through(table) };
  const sets = setRequestOf(request);
  const cause = plannedCause(request);
  const deadline = ports.now() + BEGIN_WITHIN_MS;
  const isLate = (): boolean => ports.now() > deadline;

  const asked = itemsOf(request).map((value) => ({ value }));
  const proposed = await advance(asked, ASKING_AT_ONCE, isLate, async (item) => {
    const { ref, spec, pinned } = readItem(item);
    return { ref: { ...ref, ...sets }, ...(await readProposal(ports, ref.kind, spec, pinned)) };
  });
  // All at once, so that their reads of the table are joined.
  const drafted = await advance(proposed, MAX_PLANS, isLate, async ({ ref, images, ...proposal }) => ({
    draft: await draftPlan(ports, ref, proposal, cause),
    images,
  }));
  const planned = await advance(drafted, ASKING_AT_ONCE, isLate, async ({ draft, images }) =>
    planView(ports, await finishPlan(ports, draft), images),
  );

  const items = planned.map((outcome): Plans["items"][number] => {
    if ("value" in outcome) return { plan: outcome.value };
    const problem = problemOf(outcome.error);
    if (problem.status >= 500) ports.log.error("A plan failed", { error: describeError(outcome.error) });
    return { problem };
  });
  return ok({ items: items.slice(0, Math.max(1, firstInBytes(items, MAX_ANSWER_BYTES).length)) });
}

/** Takes each a step further, unless it has failed. Once it is late, the list ends, though never before the first. */
async function advance<From, To>(
  outcomes: readonly Outcome<From>[],
  concurrency: number,
  isLate: () => boolean,
  step: (value: From) => Promise<To>,
): Promise<Outcome<To>[]> {
  function* inTime(): Generator<Outcome<From>> {
    for (const [index, outcome] of outcomes.entries()) {
      if (index > 0 && isLate()) return;
      yield outcome;
    }
  }
  const attempt = (outcome: Outcome<From>): Outcome<To> | Promise<Outcome<To>> =>
    "error" in outcome
      ? outcome
      : step(outcome.value).then(
          (value) => ({ value }),
          (error: unknown) => ({ error }),
        );
  return pMap(inTime(), attempt, { concurrency });
}

function itemsOf(request: ApiRequest): unknown[] {
  const { items } = fieldsOf(requiredBody(request), ["items"]);
  if (Array.isArray(items) && items.length <= MAX_PLANS) return items;
  throw invalidField("items", `Give a list of at most ${MAX_PLANS}, each {kind, name, spec}.`);
}

function readItem(item: unknown): { ref: Ref; spec: unknown; pinned: Images } {
  const { kind = "fleet", name, spec, images = "" } = fieldsOf(item, ["name", "kind", "spec", "images"]);
  if (kind !== "fleet" && kind !== "instance") throw invalidField("kind", "Give fleet or instance.");
  if (spec === undefined) throw invalidField("spec", "Give the spec, as an object.");
  if (typeof images !== "string") throw invalidField("images", "Give text: PARAMETER=AMI, with commas between.");
  return { ref: { kind, name: checkedName(name) }, spec, pinned: pinnedImages({ query: { images } }) };
}
