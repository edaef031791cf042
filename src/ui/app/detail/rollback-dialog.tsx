import type { VNode } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import type { Plan, Revision } from "../../../api/model.ts";
import { hasStatus } from "../../../client/errors.ts";
import { isDefaultRevision } from "../../../model/revisions.ts";
import { plan, rollBack } from "../api.ts";
import { moment } from "../format.ts";
import { useTask } from "../hooks/use-task.ts";
import { PlanSummary } from "../shared/changes.tsx";
import { Confirm } from "../shared/confirm.tsx";
import { Loading, Notice, Refused } from "../shared/states.tsx";
import type { DialogProps } from "./snapshot.ts";

function optionText({ generation, serving, outcome, submitted_at, submitted_by }: Revision): string {
  const marks = [serving && "serving", outcome !== "applied" && outcome].filter(Boolean).join(", ");
  return `Generation ${generation}${marks && ` (${marks})`}, ${moment(submitted_at)}, ${submitted_by}`;
}

export function RollbackDialog({ snapshot: { resource, revisions }, onClose }: DialogProps): VNode {
  const [newest, ...choices] = revisions;
  const proven = resource.status.last_good_generation;
  const [chosen, setChosen] = useState(newest && choices.find((one) => isDefaultRevision(one, newest, proven)));
  const planning = useTask<Plan>();
  const makePlan = (): void => chosen && planning.run(() => plan({ ...resource, spec: chosen.spec }));
  useLayoutEffect(makePlan, [chosen]);
  const planned = planning.result;

  return (
    <Confirm
      title={`Roll back ${resource.name}?`}
      verb="Roll back"
      action={chosen && planned && (() => rollBack(resource, chosen.generation, planned))}
      onFailure={(error) => hasStatus(error, 412) && makePlan()}
      onClose={onClose}
    >
      <label>
        Submit this revision again
        <select
          value={chosen?.generation ?? ""}
          onChange={({ currentTarget }) =>
            setChosen(choices.find((one) => `${one.generation}` === currentTarget.value))
          }
        >
          {!chosen && <option value="">No earlier spec is known to have worked</option>}
          {choices.map((revision) => (
            <option key={revision.generation} value={revision.generation}>
              {optionText(revision)}
            </option>
          ))}
        </select>
      </label>
      {chosen?.failure && (
        <Notice tone="bad" title={`Generation ${chosen.generation} failed: ${chosen.failure.reason}.`}>
          {chosen.failure.message}
        </Notice>
      )}
      {planning.running && <Loading what="the plan" />}
      {planning.error !== undefined && <Refused error={planning.error} />}
      {planned && <PlanSummary plan={planned} />}
    </Confirm>
  );
}
