import { type ImportPorts, importResource } from "../../commands/import.ts";
import { listUnmanaged } from "../../commands/unmanaged.ts";
import type { Answer, Operations } from "../http.ts";
import type { Unmanaged } from "../model.ts";
import { type ApiRequest, fieldsOf, requiredBody } from "../request.ts";
import { resourceAnswer } from "../views.ts";

export const importOperations: Operations<ImportPorts> = {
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
  async unmanaged(ports: ImportPorts): Promise<Answer> {
    const items: Unmanaged[] = await listUnmanaged(ports);
    return { status: 200, body: { items, next: null } };
  },
};
