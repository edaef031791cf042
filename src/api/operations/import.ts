import type { Ec2 } from "../../aws/ec2.ts";
import { importResource } from "../../commands/import.ts";
import { listUnmanaged } from "../../commands/unmanaged.ts";
import type { StartingPorts } from "../../reconcile/lease.ts";
import type { Answer, Operations } from "../http.ts";
import { type ApiRequest, fieldsOf, requiredBody } from "../request.ts";
import { resourceAnswer } from "../views.ts";

type ImportPorts = StartingPorts & { ec2: Ec2 };

export const importOperations: Operations<ImportPorts> = {
  async import(ports: ImportPorts, request: ApiRequest): Promise<Answer> {
    const { id, ...policy } = fieldsOf(requiredBody(request), ["id", "ignore_changes", "drift_policy"]);
    const { record, notes } = await importResource(
      ports,
      request.command(),
      typeof id === "string" ? id.trim() : "",
      policy,
    );
    return resourceAnswer(ports, 202, record, notes);
  },
  async unmanaged(ports: ImportPorts): Promise<Answer> {
    return { status: 200, body: { items: await listUnmanaged(ports), next: null } };
  },
};
