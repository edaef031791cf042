import { pause, reconcile, remove, resume, rollback, taint } from "../../commands/actions.ts";
import { type Command, type CommandPorts, checkImages } from "../../commands/command.ts";
import type { ImagePorts } from "../../commands/images.ts";
import { readProposal } from "../../commands/proposal.ts";
import { invalidField } from "../../commands/refusal.ts";
import { clearScale, scale } from "../../commands/scale.ts";
import { pauseAll, resumeAll } from "../../commands/stack.ts";
import { submit } from "../../commands/submit.ts";
import type { Resource } from "../../model/resource.ts";
import type { Answer, Operations, RequestPorts } from "../http.ts";
import { type ApiRequest, fieldsOf, pinnedImages, requiredBody, wholeNumber } from "../request.ts";
import { scaleRequestOf } from "../scale-request.ts";
import { revisionMessageOf, setRequestOf } from "../set-request.ts";
import { stackStatus } from "../stack-view.ts";
import { resourceAnswer } from "../views.ts";

const MAX_REASON_LENGTH = 500;

type WritePorts = CommandPorts & ImagePorts & RequestPorts;
type Action = (ports: WritePorts, command: Command) => Promise<Resource>;

function accepted(action: Action): (ports: WritePorts, request: ApiRequest) => Promise<Answer> {
  return async (ports, request) => resourceAnswer(ports, 202, await action(ports, request.command()));
}

function reasonOf(request: ApiRequest): string | undefined {
  const { reason = "" } = fieldsOf(request.body(), ["reason"]);
  if (typeof reason === "string" && reason.length <= MAX_REASON_LENGTH) return reason.trim() || undefined;
  throw invalidField("reason", `Give text of at most ${MAX_REASON_LENGTH} characters.`);
}

export const writeOperations: Operations<CommandPorts & ImagePorts> = {
  async put(ports: WritePorts, request: ApiRequest): Promise<Answer> {
    const command = { ...request.command(), ...setRequestOf(request), message: revisionMessageOf(request) };
    const proposal = await readProposal(ports, request.kind, requiredBody(request), pinnedImages(request));
    checkImages(command, proposal.images);
    const { resource, changed } = await submit(ports, command, proposal);
    return resourceAnswer(ports, changed ? 202 : 200, resource);
  },
  async rollback(ports: WritePorts, request: ApiRequest): Promise<Answer> {
    const generation = wholeNumber(fieldsOf(request.body(), ["generation"]).generation, "generation", 1, 1e9);
    return resourceAnswer(ports, 202, await rollback(ports, request.command(), generation));
  },
  async scale(ports: WritePorts, request: ApiRequest): Promise<Answer> {
    const asked = scaleRequestOf(requiredBody(request));
    const command = request.command();
    const resource = await (asked ? scale(ports, command, asked.total, asked.forMs) : clearScale(ports, command));
    return resourceAnswer(ports, 202, resource);
  },
  async pauseAll(ports: WritePorts, request: ApiRequest): Promise<Answer> {
    const stack = await pauseAll(ports, request.caller, reasonOf(request));
    return { status: 200, body: await stackStatus(ports, stack) };
  },
  async resumeAll(ports: WritePorts, request: ApiRequest): Promise<Answer> {
    return { status: 200, body: await stackStatus(ports, await resumeAll(ports, request.caller)) };
  },
  async delete(ports: WritePorts, request: ApiRequest): Promise<Answer> {
    return resourceAnswer(ports, 202, await remove(ports, request.command(), setRequestOf(request).set));
  },
  reconcile: accepted(reconcile),
  taint: accepted(taint),
  async pause(ports: WritePorts, request: ApiRequest): Promise<Answer> {
    return resourceAnswer(ports, 202, await pause(ports, request.command(), reasonOf(request)));
  },
  resume: accepted(resume),
};
