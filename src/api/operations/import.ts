import { type ImportPorts, importResource } from "../../commands/import.ts";
import { invalidField } from "../../commands/refusal.ts";
import { release } from "../../commands/release.ts";
import { pendingWork } from "../../commands/resumption.ts";
import { listUnmanaged } from "../../commands/unmanaged.ts";
import { MAX_ANSWER_BYTES } from "../../lib/answer-size.ts";
import { firstInBytes, omission, pageOf } from "../fit.ts";
import type { Answer, Operations } from "../http.ts";
import type { PendingWork, Release, Unmanaged } from "../model.ts";
import { type ApiRequest, fieldsOf, requiredBody } from "../request.ts";
import { resourceAnswer } from "../views.ts";

export const importOperations: Operations<Omit<ImportPorts, "stack">> = {
  async import(ports: ImportPorts, request: ApiRequest): Promise<Answer> {
    const { id, ...policy } = fieldsOf(requiredBody(request), ["id", "ignore_changes", "drift_policy"]);
    const { resource, notes } = await importResource(
      ports,
      request.command(),
      typeof id === "string" ? id.trim() : "",
      policy,
    );
    return resourceAnswer(ports, 202, resource, notes);
  },
  async release(ports: ImportPorts, request: ApiRequest): Promise<Answer> {
    const { dry_run: dryRun = "false" } = request.query;
    if (dryRun !== "true" && dryRun !== "false") throw invalidField("dry_run", "Give true or false.");
    // Whoever sends `dry_run` in the body must not get a real release.
    if (Object.keys(request.body() ?? {}).length > 0)
      throw invalidField("body", "Send no body. For a dry run, add ?dry_run=true to the path.");
    const body: Release = await release(ports, request.command(), dryRun === "true");
    return { status: 200, body };
  },
  async unmanaged(ports: ImportPorts, { query: { next = "" } }: ApiRequest): Promise<Answer> {
    const items: Unmanaged[] = (await listUnmanaged(ports)).filter(({ id }) => id > next);
    return { status: 200, body: pageOf(items, undefined, ({ id }) => id) };
  },
  async pendingWork(ports: ImportPorts): Promise<Answer> {
    const all: PendingWork[] = await pendingWork(ports);
    const items = firstInBytes(all, MAX_ANSWER_BYTES);
    return { status: 200, body: { items, next: null, omitted: omission("items", all.length - items.length) } };
  },
};
