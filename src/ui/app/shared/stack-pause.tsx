import type { VNode } from "preact";
import { readStackStatus } from "../api.ts";
import { usePoll } from "../hooks/use-poll.ts";
import { Time } from "./parts.tsx";
import { Notice } from "./states.tsx";

const INTERVAL_MS = 5000;

/** On every page, since it holds up whatever the user does there. */
export function StackPause(): VNode | null {
  const pause = usePoll(readStackStatus, () => INTERVAL_MS).data?.paused;
  if (!pause) return null;
  return (
    <Notice tone={pause.restored ? "bad" : "warn"} title="The whole stack is paused.">
      By {pause.by}, since <Time at={pause.at} />. {pause.reason && <q>{pause.reason}</q>} Nothing is written to EC2
      until <code>spotkeeper resume --all</code>.
    </Notice>
  );
}
