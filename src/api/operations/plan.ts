import type { Ec2 } from "../../aws/ec2.ts";
import { exportResource } from "../../commands/export.ts";
import type { ImagePorts } from "../../commands/images.ts";
import { draftPlan, finishPlan, type PlanPorts } from "../../commands/plan.ts";
import { readProposal } from "../../commands/proposal.ts";
import { Refusal } from "../../commands/refusal.ts";
import { bytesInAnswer, MAX_ANSWER_BYTES } from "../../lib/answer-size.ts";
import type { Answer, Operations, RequestPorts } from "../http.ts";
import type { Export } from "../model.ts";
import { planView } from "../plan-view.ts";
import { type ApiRequest, pinnedImages, plannedCause, requiredBody } from "../request.ts";
import { setRequestOf } from "../set-request.ts";
import { existing, ok } from "./common.ts";
import { planMany } from "./plan-many.ts";

type PlanningPorts = PlanPorts & ImagePorts & RequestPorts & { ec2: Ec2 };

export const planOperations: Operations<Omit<PlanningPorts, "stack">> = {
  async plan(ports: PlanningPorts, request: ApiRequest): Promise<Answer> {
    const cause = plannedCause(request);
    const ref = { ...request.command(), ...setRequestOf(request) };
    const { images, ...proposal } = await readProposal(
      ports,
      request.kind,
      requiredBody(request),
      pinnedImages(request),
    );
    const draft = await draftPlan(ports, ref, proposal, cause);
    return ok(planView(ports, await finishPlan(ports, draft), images));
  },
  planMany,
  async export(ports: PlanningPorts, request: ApiRequest): Promise<Answer> {
    const exported: Export = await exportResource(ports, await existing(ports, request));
    // A configuration with a part left out would launch something else.
    if (bytesInAnswer(exported) > MAX_ANSWER_BYTES)
      throw new Refusal(
        "too-large",
        "Its spec and user data are too large for one answer. Use fewer distinct scripts.",
      );
    return ok(exported);
  },
};
