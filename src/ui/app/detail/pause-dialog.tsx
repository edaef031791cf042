import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { command } from "../api.ts";
import { Confirm } from "../shared/confirm.tsx";
import type { DialogProps } from "./snapshot.ts";

export function PauseDialog({ snapshot: { resource }, onClose }: DialogProps): VNode {
  // Otherwise somebody else's pause would turn this dialog into its opposite.
  const [paused] = useState(resource.status.paused);
  const verb = paused ? "Resume" : "Pause";
  const action = (): Promise<unknown> => command(resource, paused ? "resume" : "pause");
  return (
    <Confirm title={`${verb} ${resource.name}?`} verb={verb} action={action} onClose={onClose}>
      <p>
        {paused
          ? "spotkeeper writes to EC2 again. Whatever waited, such as a submission, a delete or the healing of drift, goes ahead at once, and may launch or terminate instances."
          : "The instances keep running and billing. spotkeeper stops writing to EC2: submissions wait, drift is not healed, and work in progress stops where it is."}
      </p>
    </Confirm>
  );
}
