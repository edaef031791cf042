import { invalidField } from "../../commands/refusal.ts";
import { readAllEvents } from "../../store/all-events.ts";
import type { Ports } from "../../store/ports.ts";
import { POSITION_PATTERN, positionOf } from "../../store/timeline.ts";
import { pageOf } from "../fit.ts";
import type { Answer } from "../http.ts";
import type { List, StackEvent } from "../model.ts";
import { type ApiRequest, limitOf } from "../request.ts";
import { ok } from "./common.ts";

export async function allEvents({ table }: Ports, request: ApiRequest): Promise<Answer> {
  const given = request.query.next;
  const before = given ? Buffer.from(given, "base64url").toString() : undefined;
  if (before !== undefined && !POSITION_PATTERN.test(before))
    throw invalidField("next", "Pass the `next` of the page before, unchanged.");
  const found = await readAllEvents(table, before, limitOf(request));
  const { items, next } = pageOf(found.items, found.next, ({ owner, event }) => positionOf(owner, event));
  const body: List<StackEvent> = {
    items: items.map(({ owner: { kind, name }, event }) => ({ kind, name, ...event })),
    next: next && Buffer.from(next).toString("base64url"),
  };
  return ok(body);
}
