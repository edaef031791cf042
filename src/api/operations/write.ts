import { pause, reconcile, remove, resume, rollback, taint } from "../../commands/actions.ts";
import type { Command, CommandPorts } from "../../commands/command.ts";
import { parseProposal } from "../../commands/proposal.ts";
import { submit } from "../../commands/submit.ts";
import type { Resource } from "../../model/resource.ts";
import type { Answer, Operations } from "../http.ts";
import { type ApiRequest, fieldsOf, requiredBody, wholeNumber } from "../request.ts";
import { resourceAnswer } from "../views.ts";

type Action = (ports: CommandPorts, command: Command) => Promise<Resource>;

function accepted(action: Action): (ports: CommandPorts, request: ApiRequest) => Promise<Answer> {
  return async (ports, request) => resourceAnswer(ports, 202, await action(ports, request.command()));
}

export const writeOperations: Operations<CommandPorts> = {
  async put(ports: CommandPorts, request: ApiRequest): Promise<Answer> {
    const { resource, changed } = await submit(
      ports,
      request.command(),
      parseProposal(request.kind, requiredBody(request)),
    );
    return resourceAnswer(ports, changed ? 202 : 200, resource);
  },
  async rollback(ports: CommandPorts, request: ApiRequest): Promise<Answer> {
    const generation = wholeNumber(fieldsOf(request.body(), ["generation"]).generation, "generation", 1, 1e9);
    return resourceAnswer(ports, 202, await rollback(ports, request.command(), generation));
  },
  delete: accepted(remove),
  reconcile: accepted(reconcile),
  taint: accepted(taint),
  pause: accepted(pause),
  resume: accepted(resume),
};
