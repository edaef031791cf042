// Reads an EventBridge event as a prompt to look. It is never taken as state, so a late or doubled one does no harm.
import { NAME_PATTERN } from "../spec/index.ts";
import type { Reason, Ref } from "../store/record.ts";

export interface BusEvent {
  source?: unknown;
  "detail-type"?: unknown;
  resources?: unknown;
  detail?: unknown;
}

export type Signal =
  /** Something changed about a fleet or an instance that we may own. */
  | { about: "change"; id: string; urgent: boolean }
  | { about: "notice"; instanceId: string; notice: Reason }
  | { about: "execution"; ref: Ref; execution: string };

type Detail = Readonly<Record<string, unknown>>;
type Reader = (detail: Detail, event: BusEvent) => Signal | undefined;

const fleetChange: Reader = (detail, { resources }) => {
  // The fleet's id is only in its ARN.
  const id = Array.isArray(resources) ? /sfr-[\w-]{1,64}$/.exec(String(resources[0]))?.[0] : undefined;
  return id ? { about: "change", id, urgent: /^(cancelled|expired)/.test(String(detail["sub-type"])) } : undefined;
};

function instanceIdIn(detail: Detail): string | undefined {
  return /^i-[0-9a-f]{1,32}$/.exec(String(detail["instance-id"]))?.[0];
}

function notice(reason: string, says: string): Reader {
  return (detail) => {
    const instanceId = instanceIdIn(detail);
    return instanceId
      ? { about: "notice", instanceId, notice: { reason, message: `${instanceId} ${says}` } }
      : undefined;
  };
}

const instanceChange: Reader = (detail) => {
  const id = instanceIdIn(detail);
  return id ? { about: "change", id, urgent: false } : undefined;
};

const executionEnd: Reader = ({ input, name: execution, status }) => {
  const [, kind, name = ""] = /^\{"kind":"(fleet|instance)","name":"([^"]+)"/.exec(String(input)) ?? [];
  if (!kind || !NAME_PATTERN.test(name) || status === "RUNNING") return undefined;
  return { about: "execution", ref: { kind: kind as Ref["kind"], name }, execution: String(execution) };
};

const READERS: ReadonlyMap<string, Reader> = new Map([
  ["aws.ec2spotfleet/EC2 Spot Fleet State Change", fleetChange],
  ["aws.ec2spotfleet/EC2 Spot Fleet Instance Change", fleetChange],
  ["aws.ec2spotfleet/EC2 Spot Fleet Error", fleetChange],
  [
    "aws.ec2/EC2 Spot Instance Interruption Warning",
    notice("InterruptionWarning", "has its two-minute notice: EC2 is reclaiming it, or scaling its fleet in."),
  ],
  [
    "aws.ec2/EC2 Instance Rebalance Recommendation",
    notice("RebalanceRecommendation", "is at a raised risk of interruption."),
  ],
  ["aws.ec2/EC2 Instance State-change Notification", instanceChange],
  ["aws.states/Step Functions Execution Status Change", executionEnd],
]);

export function signalOf(event: BusEvent | null | undefined): Signal | undefined {
  if (typeof event?.detail !== "object" || event.detail === null) return undefined;
  return READERS.get(`${event.source}/${event["detail-type"]}`)?.(event.detail as Detail, event);
}
