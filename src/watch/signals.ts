// Reads an EventBridge event as a prompt to look. It is never taken as state, so a late or doubled one does no harm.
import type { Backend, Prompt } from "../model/backend.ts";
import { instanceIdIn } from "../model/observation.ts";
import type { Notice, Ref } from "../model/resource.ts";
import { NAME_PATTERN, own } from "../spec/index.ts";

export interface BusEvent {
  source?: unknown;
  "detail-type"?: unknown;
  resources?: unknown;
  detail?: unknown;
}

export type Signal =
  | { is: "prompt"; prompt: Prompt }
  | { is: "notice"; notice: Notice }
  | { is: "execution"; ref: Ref; execution: string };

type Detail = Readonly<Record<string, unknown>>;

const NOTICES: Readonly<Record<string, Notice["reason"]>> = {
  "aws.ec2/EC2 Spot Instance Interruption Warning": "InterruptionWarning",
  "aws.ec2/EC2 Instance Rebalance Recommendation": "RebalanceRecommendation",
};

export function signalOf(event: BusEvent | null | undefined, backends: readonly Backend[]): Signal | undefined {
  if (typeof event?.detail !== "object" || event.detail === null) return undefined;
  const detail = event.detail as Detail;
  const type = `${event.source}/${event["detail-type"]}`;
  if (type === "aws.states/Step Functions Execution Status Change") return executionEnd(detail);

  const [reason, instanceId] = [own(NOTICES, type), instanceIdIn(detail)];
  // An instance that is stopped or hibernated comes back, and must still be registered then.
  const toDrain = (reason === "InterruptionWarning" && detail["instance-action"] === "terminate") || undefined;
  const stops = detail["instance-action"] === "stop" || detail["instance-action"] === "hibernate" || undefined;
  if (reason && instanceId) return { is: "notice", notice: { reason, instanceId, toDrain, stops } };
  const resources = Array.isArray(event.resources) ? event.resources : [];
  const [prompt] = backends.flatMap(({ events }) => own(events, type)?.(detail, resources) ?? []);
  return prompt && { is: "prompt", prompt };
}

function executionEnd({ input, name: execution, status }: Detail): Signal | undefined {
  const [, kind, name = ""] = /^\{"kind":"(fleet|instance)","name":"([^"]+)"/.exec(String(input)) ?? [];
  if (!kind || !NAME_PATTERN.test(name) || status === "RUNNING") return undefined;
  return { is: "execution", ref: { kind: kind as Ref["kind"], name }, execution: String(execution) };
}
