import { notFound } from "../../commands/refusal.ts";
import type { Resource as Stored } from "../../model/resource.ts";
import type { Ports } from "../../store/ports.ts";
import { readRecord } from "../../store/records.ts";
import type { Answer } from "../http.ts";
import type { ApiRequest } from "../request.ts";

export function ok(body: unknown): Answer {
  return { status: 200, body };
}

export async function existing({ table }: Ports, request: ApiRequest): Promise<Stored> {
  const ref = request.command();
  const record = await readRecord(table, ref);
  if (!record) throw notFound(ref);
  return record;
}
