import type { VNode } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import type { List, PendingWork, StackStatus } from "../../../api/model.ts";
import { pauseAll, readPendingWork, resumeAll } from "../api.ts";
import type { Poll } from "../hooks/use-poll.ts";
import { useTask } from "../hooks/use-task.ts";
import { Confirm } from "./confirm.tsx";
import { Badge, Table, Time } from "./parts.tsx";
import { Prose } from "./prose.tsx";
import { Loading, Notice, Omissions, Refused } from "./states.tsx";

interface Props {
  stack: Poll<StackStatus>;
}

/** On every page, since it holds up whatever the user does there. */
export function StackPause({ stack }: Props): VNode | null {
  const pause = stack.data?.paused;
  if (!pause) return null;
  return (
    <Notice tone={pause.restored ? "bad" : "warn"} title="The whole stack is paused.">
      By {pause.by}, since <Time at={pause.at} />. {pause.reason && <q>{pause.reason}</q>} Nothing is written to EC2
      until it is resumed.
    </Notice>
  );
}

export function PauseStackButton({ stack }: Props): VNode {
  const [open, setOpen] = useState<"pause" | "resume" | null>(null);
  const isPaused = Boolean(stack.data?.paused);
  const close = (): void => {
    setOpen(null);
    stack.refresh();
  };
  return (
    <>
      <button type="button" class="quiet push" onClick={() => setOpen(isPaused ? "resume" : "pause")}>
        {isPaused ? "Resume all" : "Pause all"}
      </button>
      {open === "pause" && <PauseAllDialog onClose={close} />}
      {open === "resume" && <ResumeAllDialog onClose={close} />}
    </>
  );
}

function PauseAllDialog({ onClose }: { onClose(): void }): VNode {
  const [reason, setReason] = useState("");
  const action = (): Promise<unknown> => pauseAll(reason.trim() || undefined);
  return (
    <Confirm title="Pause the whole stack?" verb="Pause all" action={action} onClose={onClose}>
      <p>
        Every instance keeps running and billing. spotkeeper stops writing to EC2 for every resource: submissions wait,
        drift is not healed, and rollouts stop where they are.
      </p>
      <label>
        Why, for whoever finds it paused
        <input value={reason} onInput={(event) => setReason(event.currentTarget.value)} />
      </label>
    </Confirm>
  );
}

function ResumeAllDialog({ onClose }: { onClose(): void }): VNode {
  const { running, result, error, run } = useTask<List<PendingWork>>();
  useLayoutEffect(() => run(readPendingWork), []);
  return (
    <Confirm title="Resume the whole stack?" verb="Resume all" action={result && resumeAll} onClose={onClose}>
      {running && <Loading what="what is waiting" />}
      {error !== undefined && <Refused error={error} />}
      {result && <p>{result.items.length > 0 ? "Resuming does this:" : "Nothing is waiting to be written to EC2."}</p>}
      {result && result.items.length > 0 && (
        <Table columns={["Resource", "Action", "What"]}>
          {result.items.map(({ kind, name, action, message }) => (
            <tr key={`${kind}/${name}`}>
              <th scope="row">
                {kind}/{name}
              </th>
              <td>
                <Badge tone={action === "none" ? "idle" : "warn"}>{action}</Badge>
              </td>
              <td class="prose">
                <Prose text={message} />
              </td>
            </tr>
          ))}
        </Table>
      )}
      <Omissions omitted={result?.omitted} />
    </Confirm>
  );
}
