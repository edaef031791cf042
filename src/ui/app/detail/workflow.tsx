import type { VNode } from "preact";
import type { Resource, Step, Waiting } from "../../../api/model.ts";
import { isSettled } from "../../../api/settled.ts";
import { groupBy } from "../../../lib/collections.ts";
import { moment } from "../format.ts";
import { Card } from "../shared/parts.tsx";
import { Prose } from "../shared/prose.tsx";

/** `WaitForActive` is the step of every wait, whatever it is for, so the wait is shown in its place. */
const STEPS: Readonly<Record<Exclude<Step, "WaitForActive">, { stage: string; doing: string }>> = {
  Validate: { stage: "Check", doing: "Checking the newest submission." },
  Decide: { stage: "Check", doing: "Comparing the spec with what is running." },
  BuildLaunchSpecs: { stage: "Create or replace", doing: "Looking up the AMIs and storing the exact request." },
  RequestWithRetry: { stage: "Create or replace", doing: "Sending the request to EC2." },
  Modify: { stage: "Update", doing: "Changing the request in place." },
  SyncScaling: { stage: "Update", doing: "Writing the scalable target, its policies and their alarms." },
  TidyTemplate: { stage: "Update", doing: "Deleting launch template versions that nothing uses." },
  CheckHealth: { stage: "Hand over", doing: "Checking which instances are ready." },
  Drain: { stage: "Hand over", doing: "Taking instances out of service, or putting them back." },
  Terminate: { stage: "Hand over", doing: "Terminating drained instances." },
  Cancel: { stage: "Hand over", doing: "Cancelling what is no longer wanted." },
  TagInstances: { stage: "Finish", doing: "Tagging instances and volumes." },
  ReadBack: { stage: "Finish", doing: "Storing what EC2 reports." },
};
const WAITS: readonly Waiting["for"][] = [
  "start",
  "capacity",
  "change",
  "health",
  "drain",
  "cancel",
  "retry",
  "resume",
];
const UNTIL: Partial<Record<Waiting["for"], string>> = { retry: "Tries again at", start: "That is" };
const STAGES = [
  ...[...groupBy(Object.entries(STEPS), ([, { stage }]) => stage)].map(([stage, steps]) => ({
    stage,
    names: steps.map(([name]) => name),
  })),
  { stage: "Wait for", names: WAITS },
];

export function Workflow({ resource }: { resource: Resource }): VNode {
  const { waiting, step } = resource.status;
  const lit = waiting?.for ?? step;
  return (
    <Card
      title="Workflow"
      aside={
        <span class="muted">
          <Prose text={activity(resource)} />
        </span>
      }
    >
      <ol class="workflow">
        {STAGES.map(({ stage, names }) => (
          <li key={stage}>
            <span class="muted">{stage}</span>
            <ol>
              {names.map((name) => (
                <li key={name} class="step" aria-current={name === lit ? "step" : undefined}>
                  {name}
                </li>
              ))}
            </ol>
          </li>
        ))}
      </ol>
    </Card>
  );
}

function activity(resource: Resource): string {
  const { step, waiting, paused } = resource.status;
  if (waiting?.until) return `${waiting.message} ${UNTIL[waiting.for] ?? "Waits until"} ${moment(waiting.until)}.`;
  if (waiting) return waiting.message;
  if (step) return step === "WaitForActive" ? "Reading EC2." : STEPS[step].doing;
  if (paused) return "Paused.";
  return isSettled(resource) ? "At rest." : "Waiting to start.";
}
