import type { Ec2 } from "../../aws/ec2.ts";
import type { PriceBook } from "../../aws/price-book.ts";
import { etagOf } from "../../commands/command.ts";
import { runningCost, typesIn } from "../../commands/cost/estimate.ts";
import { recordsWithInstance } from "../../commands/find-instance.ts";
import { invalidField } from "../../commands/refusal.ts";
import { outcomeAt, servingGeneration } from "../../commands/revisions.ts";
import type { Prices } from "../../model/prices.ts";
import { billedPools, type Resource as Stored, type Submission } from "../../model/resource.ts";
import { diffSpecs, NAME_PATTERN } from "../../spec/index.ts";
import { MissingDocument } from "../../store/documents.ts";
import { NewerFormat } from "../../store/format.ts";
import { type HistoryQuery, readEvents, readRevisions } from "../../store/history.ts";
import { listRecords } from "../../store/records.ts";
import { readScanState } from "../../store/scan-state.ts";
import type { CorePorts } from "../../workflow/world.ts";
import { pageOf, withChangesThatFit } from "../fit.ts";
import type { Answer, Operations, RequestPorts } from "../http.ts";
import type { Resource, Revision } from "../model.ts";
import { type ApiRequest, limitOf, wholeNumber } from "../request.ts";
import { stackStatus } from "../stack-view.ts";
import { resourceOf, wholeResource, withSpecThatFits } from "../views.ts";
import { allEvents } from "./all-events.ts";
import { existing, ok } from "./common.ts";
import { userData } from "./user-data.ts";

type ReadPorts = CorePorts & RequestPorts & { prices: PriceBook; ec2: Ec2 };

export const readOperations: Operations<Omit<ReadPorts, "stack">> = {
  get,
  list,
  revisions,
  allEvents,
  userData,
  async events(ports: ReadPorts, request: ApiRequest): Promise<Answer> {
    const query = historyQuery(request);
    const { items, next } = await readEvents(ports.table, await existing(ports, request), query);
    return ok(pageOf(items, next, (event) => String(event.sequence)));
  },
  async status(ports: ReadPorts): Promise<Answer> {
    return ok(await stackStatus(ports, ports.stack));
  },
};

function pricesFor({ prices }: ReadPorts, records: readonly Stored[]): Promise<Prices> {
  return prices.lookUp(typesIn(records.flatMap(billedPools)));
}

function withCost(resource: Resource, record: Stored, prices: Prices): Resource {
  return { ...resource, status: { ...resource.status, cost: runningCost(record, prices) } };
}

async function get(ports: ReadPorts, request: ApiRequest, isRetry = false): Promise<Answer> {
  const record = await existing(ports, request);
  const [{ complete, ...resource }, prices] = await Promise.all([
    wholeResource(ports, record),
    pricesFor(ports, [record]),
  ]);
  if (complete || isRetry) return { ...ok(withCost(resource, record, prices)), etag: etagOf(record) };
  // A newer read-back took the place of this record's between our two reads.
  return get(ports, request, true);
}

async function list(ports: ReadPorts, request: ApiRequest): Promise<Answer> {
  const after = request.query.next || undefined;
  if (after !== undefined && !NAME_PATTERN.test(after))
    throw invalidField("next", "Pass the `next` of the page before, unchanged.");
  const { instance } = request.query;
  const {
    items: records,
    next,
    unreadable,
  } = await (instance === undefined
    ? listRecords(ports.table, request.kind, { after, limit: limitOf(request) })
    : recordsWithInstance(ports, request.kind, instance));
  const [specs, prices, scan] = await Promise.all([
    ports.documents.specsOf(...records),
    pricesFor(ports, records),
    readScanState(ports.table),
  ]);

  const resources = records.flatMap((record) => {
    try {
      return [{ ...withCost(resourceOf(ports, record, { specs, scan }), record, prices), etag: etagOf(record) }];
    } catch (error) {
      if (!(error instanceof NewerFormat || error instanceof MissingDocument)) throw error;
      unreadable.push(record.name);
      return [];
    }
  });
  const page = pageOf(resources, next, (resource) => resource.name);
  return ok({
    ...page,
    items: page.items.length === 1 ? page.items.map(withSpecThatFits) : page.items,
    unreadable: unreadable.length > 0 ? unreadable : undefined,
  });
}

function historyQuery(request: ApiRequest): HistoryQuery {
  const { next, after, order = "asc" } = request.query;
  if (order !== "asc" && order !== "desc") throw invalidField("order", "Give asc or desc.");
  if (order === "desc" && after !== undefined)
    throw invalidField("after", "This works only with the oldest first. Leave out order.");
  const position = wholeNumber(next, "next", 0, 1e11) ?? wholeNumber(after, "after", 0, 1e11);
  return { after: position, limit: limitOf(request), descending: order === "desc" };
}

async function revisions(ports: ReadPorts, request: ApiRequest): Promise<Answer> {
  const query = historyQuery(request);
  const record = await existing(ports, request);
  const page = await readRevisions(ports.table, record, query);
  const generations = page.items.map(({ generation }) => generation);
  // A revision's changes come from the one before it, and its outcome from the one after.
  const beside = async (generation: number): Promise<Submission[]> =>
    generation >= 1 && generation <= record.desired.generation
      ? (await readRevisions(ports.table, record, { after: generation - 1, limit: 1, descending: false })).items
      : [];
  const [before, after, serving] = await Promise.all([
    beside(Math.min(...generations) - 1),
    beside(Math.max(...generations) + 1),
    servingGeneration(ports.table, record),
  ]);
  const known = new Map([...before, ...page.items, ...after].map((revision) => [revision.generation, revision]));
  const spec = await ports.documents.loadSpecs([...before, ...page.items].map((one) => [record, one.spec] as const));

  const items = page.items.map((stored): Revision => {
    const { generation, at, by, cause, message, spec: hash } = stored;
    const earlier = known.get(generation - 1);
    const revision = {
      generation,
      submitted_at: new Date(at).toISOString(),
      submitted_by: by,
      cause,
      message,
      ...outcomeAt(record, generation, known.get(generation + 1)),
      serving: generation === serving,
      spec: { ...spec(hash) },
      changes: diffSpecs(earlier && spec(earlier.spec), spec(hash)),
    };
    return withSpecThatFits(withChangesThatFit(revision));
  });
  return ok(pageOf(items, page.next, (revision) => String(revision.generation)));
}
