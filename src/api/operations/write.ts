import { pause, reconcile, remove, resume, rollback, taint } from "../../commands/actions.ts";
import { parseProposal } from "../../commands/assess.ts";
import type { Command } from "../../commands/command.ts";
import { submit } from "../../commands/submit.ts";
import type { StartingPorts } from "../../reconcile/lease.ts";
import type { ResourceRecord } from "../../store/record.ts";
import type { Answer, Operations } from "../http.ts";
import { type ApiRequest, fieldsOf, requiredBody, wholeNumber } from "../request.ts";
import { resourceAnswer } from "../views.ts";

type Action = (ports: StartingPorts, command: Command) => Promise<ResourceRecord>;

function accepted(action: Action): (ports: StartingPorts, request: ApiRequest) => Promise<Answer> {
  return async (ports, request) => resourceAnswer(ports, 202, await action(ports, request.command()));
}

export const writeOperations: Operations<StartingPorts> = {
  async put(ports: StartingPorts, request: ApiRequest): Promise<Answer> {
    const { record, changed } = await submit(
      ports,
      request.command(),
      parseProposal(request.kind, requiredBody(request)),
    );
    return resourceAnswer(ports, changed ? 202 : 200, record);
  },
  async rollback(ports: StartingPorts, request: ApiRequest): Promise<Answer> {
    const generation = wholeNumber(fieldsOf(request.body(), ["generation"]).generation, "generation", 1, 1e9);
    return resourceAnswer(ports, 202, await rollback(ports, request.command(), generation));
  },
  delete: accepted(remove),
  reconcile: accepted(reconcile),
  taint: accepted(taint),
  pause: accepted(pause),
  resume: accepted(resume),
};
