import { etagOf } from "../../commands/command.ts";
import { runningCost } from "../../commands/cost/estimate.ts";
import type { Prices } from "../../commands/cost/price-book.ts";
import { type PlanPorts, plan } from "../../commands/plan.ts";
import { parseProposal } from "../../commands/proposal.ts";
import { invalidField, notFound } from "../../commands/refusal.ts";
import type { Resource as Stored } from "../../model/resource.ts";
import { diffSpecs, NAME_PATTERN } from "../../spec/index.ts";
import { MissingDocument } from "../../store/documents.ts";
import { NewerFormat } from "../../store/format.ts";
import { type HistoryQuery, readEvents, readRevisions } from "../../store/history.ts";
import type { Ports } from "../../store/ports.ts";
import { listRecords, readRecord } from "../../store/records.ts";
import { readScanState } from "../../store/scan-state.ts";
import type { Answer, Operations } from "../http.ts";
import type { List, Plan, Resource, Revision, StackStatus } from "../model.ts";
import { type ApiRequest, requiredBody, wholeNumber } from "../request.ts";
import { resourceOf, wholeResource } from "../views.ts";

type ReadPorts = PlanPorts;

// Well under a Lambda's 6 MB, since the answer is escaped once more on its way out.
const MAX_PAGE_CHARACTERS = 3_000_000;

export const readOperations: Operations<ReadPorts> = {
  get,
  list,
  revisions,
  async plan(ports: ReadPorts, request: ApiRequest): Promise<Answer> {
    const { taint = "false" } = request.query;
    if (taint !== "true" && taint !== "false") throw invalidField("taint", "Give true or false.");
    const ref = request.command();
    const proposal = parseProposal(request.kind, requiredBody(request));
    const planned: Plan = await plan(ports, ref, proposal, taint === "true" ? "taint" : "submit");
    return ok(planned);
  },
  async events(ports: ReadPorts, request: ApiRequest): Promise<Answer> {
    const query = historyQuery(request);
    const { items, next } = await readEvents(ports.table, await existing(ports, request), query);
    return ok({ items, next: next ?? null });
  },
  async status(ports: ReadPorts): Promise<Answer> {
    const { finishedAt, orphans } = await readScanState(ports.table);
    const status: StackStatus = {
      last_scan_at: finishedAt === undefined ? null : new Date(finishedAt).toISOString(),
      orphans,
    };
    return ok(status);
  },
};

function ok(body: unknown): Answer {
  return { status: 200, body };
}

async function existing({ table }: Ports, request: ApiRequest): Promise<Stored> {
  const ref = request.command();
  const record = await readRecord(table, ref);
  if (!record) throw notFound(ref);
  return record;
}

function pricesFor({ prices }: ReadPorts, records: readonly Stored[]): Promise<Prices> {
  return prices.lookUp(records.flatMap((record) => record.pools.map((pool) => pool.instance_type)));
}

function withCost(resource: Resource, record: Stored, prices: Prices): Resource {
  return { ...resource, status: { ...resource.status, cost: runningCost(record.pools, prices) } };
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

function limitOf({ query }: ApiRequest): number {
  return wholeNumber(query.limit, "limit", 1, 1000) ?? 100;
}

/** Cuts a page short rather than let it outgrow a Lambda's answer. */
function pageOf<T>(all: readonly T[], next: string | undefined, positionOf: (item: T) => string): List<T> {
  let characters = 0;
  const items = all.filter((item, index) => {
    characters += JSON.stringify(item).length;
    return index === 0 || characters <= MAX_PAGE_CHARACTERS;
  });
  const last = items.at(-1);
  return { items, next: last !== undefined && items.length < all.length ? positionOf(last) : (next ?? null) };
}

async function list(ports: ReadPorts, request: ApiRequest): Promise<Answer> {
  const after = request.query.next || undefined;
  if (after !== undefined && !NAME_PATTERN.test(after))
    throw invalidField("next", "Pass the `next` of the page before, unchanged.");
  const { items: records, next, unreadable } = await listRecords(ports.table, request.kind, after, limitOf(request));
  const desired = records.map((record) => [record, record.desired.spec] as const);
  const [spec, prices] = await Promise.all([ports.documents.loadSpecs(desired), pricesFor(ports, records)]);

  const resources = records.flatMap((record) => {
    try {
      return [withCost(resourceOf(record, spec(record.desired.spec), ports.now()), record, prices)];
    } catch (error) {
      if (!(error instanceof NewerFormat || error instanceof MissingDocument)) throw error;
      unreadable.push(record.name);
      return [];
    }
  });
  return ok({
    ...pageOf(resources, next, (resource) => resource.name),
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
  const oldest = Math.min(...page.items.map((revision) => revision.generation));
  const hasBefore = oldest > 1 && Number.isFinite(oldest);
  const before = hasBefore
    ? (await readRevisions(ports.table, record, { after: oldest - 2, limit: 1, descending: false })).items
    : [];
  const hashes = new Map([...before, ...page.items].map((revision) => [revision.generation, revision.spec]));
  const spec = await ports.documents.loadSpecs([...hashes.values()].map((hash) => [record, hash] as const));

  const items = page.items.map(({ generation, at, by, cause, spec: hash }): Revision => {
    const earlier = hashes.get(generation - 1);
    const changes = diffSpecs(earlier === undefined ? undefined : spec(earlier), spec(hash));
    return {
      generation,
      submitted_at: new Date(at).toISOString(),
      submitted_by: by,
      cause,
      spec: { ...spec(hash) },
      changes,
    };
  });
  return ok(pageOf(items, page.next, (revision) => String(revision.generation)));
}
