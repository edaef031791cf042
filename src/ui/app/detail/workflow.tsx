import type { VNode } from "preact";
import type { Resource, Step } from "../../../api/model.ts";
import { isSettled } from "../../../api/settled.ts";
import { Card } from "../shared/parts.tsx";

const STEPS: Readonly<Record<Step, { stage: string; doing: string }>> = {
  Validate: { stage: "Check", doing: "Checking the newest submission." },
  Decide: { stage: "Check", doing: "Comparing the spec with what is running." },
  BuildLaunchSpecs: { stage: "Create or replace", doing: "Looking up the AMIs and storing the exact request." },
  RequestWithRetry: { stage: "Create or replace", doing: "Sending the request to EC2." },
  WaitForActive: { stage: "Create or replace", doing: "Waiting for EC2." },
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
const STAGES = [...new Set(Object.values(STEPS).map(({ stage }) => stage))];

export function Workflow({ resource }: { resource: Resource }): VNode {
  return (
    <Card title="Workflow" aside={<span class="muted">{activity(resource)}</span>}>
      <ol class="workflow">
        {STAGES.map((stage) => (
          <li key={stage}>
            <span class="muted">{stage}</span>
            <ol>
              {Object.entries(STEPS)
                .filter(([, step]) => step.stage === stage)
                .map(([name, { doing }]) => (
                  <li
                    key={name}
                    class="step"
                    title={doing}
                    aria-current={name === resource.status.step ? "step" : undefined}
                  >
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
  const { step, paused } = resource.status;
  if (step) return STEPS[step].doing;
  if (paused) return "Paused.";
  return isSettled(resource) ? "At rest." : "Waiting to start.";
}
