import type { Step } from "./step.ts";
import type { Patch } from "./writes.ts";

/** What a decision asks of the next step. A `token` names one of the resource's fleets. */
export type Task =
  | { step: "Validate" }
  | { step: "ReadBack" }
  | { step: "CheckHealth" }
  | { step: "BuildLaunchSpecs"; token: string }
  | { step: "RequestWithRetry"; token: string }
  /** A modify call has no client token, so `sentAt` is what keeps a second delivery from making it again. */
  | { step: "Modify"; token: string; patch: Patch; sentAt?: number }
  | { step: "Drain"; token: string; job: "deregister" | "restore" }
  | { step: "Terminate"; token: string; ids: string[] }
  | { step: "Cancel"; token: string; terminate: boolean }
  | { step: "TagInstances"; token: string }
  /** By id, since scaling can outlast its fleet's place in the record. */
  | { step: "SyncScaling"; id: string }
  /** `keep` are the versions in use. If it is empty, the template goes. Without it, the template is only checked. */
  | { step: "TidyTemplate"; name: string; keep?: number[] };

export type TaskFor<S extends Task["step"]> = Extract<Task, { step: S }>;

/** One execution at a time works on a resource. */
export interface Lease {
  execution: string;
  since: number;
  step: Step;
  /** A user's command withdraws it, so no step acts on a decision that the command has overtaken. */
  task?: Task;
  /** The holder is waiting and has no write in flight, so urgent work may take the lease from it. */
  resting?: boolean;
  /** When the holder last read the instances. */
  readBackAt?: number;
}
