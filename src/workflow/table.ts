// The workflow, a row for each step. The state machine and its picture in the docs are generated from this.
import {
  failCancel,
  failCandidate,
  failModify,
  failScaling,
  failToObserve,
  failUpkeep,
  failValidation,
} from "../core/failures.ts";
import type { Cause } from "../model/reason.ts";
import { type Resource, taskFor } from "../model/resource.ts";
import type { Step } from "../model/step.ts";
import type { Task, TaskFor } from "../model/task.ts";
import type { Destination } from "./state.ts";

export interface Retrier {
  ErrorEquals: string[];
  MaxAttempts: number;
  IntervalSeconds?: number;
  BackoffRate?: number;
  MaxDelaySeconds?: number;
  JitterStrategy?: "FULL";
}

type Blame = (resource: Resource, cause: Cause, now: number) => Resource;

export interface StepRow {
  /** The Lambda that runs it. */
  lambda: string;
  does: string;
  /** Where it goes when it names that state as the next. With none it needs no Choice, which spares a transition. */
  branches: readonly Destination[];
  /** Where it goes otherwise. `Route` is Decide's own choice, for a step that has just decided as Decide does. */
  otherwise: Destination | "Route";
  /** Retried in this step alone, ahead of the errors that every step retries. */
  retries?: readonly Retrier[];
  /** What a failure does to the record, once the retries are spent: in words, and as the edit. */
  failure: { means: string; blame: Blame };
}

/** A task that a user's command has withdrawn since is blamed for nothing: the newer wish gets its own try. */
function ofTask<S extends Task["step"]>(
  step: S,
  blame: (resource: Resource, task: TaskFor<S>, cause: Cause, now: number) => Resource,
): Blame {
  return (resource, cause, now) => {
    const task = taskFor(resource, step);
    return task ? blame(resource, task, cause, now) : resource;
  };
}

const NOTHING_DECIDED = "Nothing is decided. After three failures the resource is `failed`, and the scan tries again.";
const DRAIN_BACKS_OFF = "It backs off, and the instances stay. After five failures the rollout fails.";
const CANDIDATE_FAILS = "The new fleet is given up. An edit's generation fails; a heal backs off.";

const cannotObserve: Blame = (resource, cause, now) => failToObserve(resource, "observe", cause, now);
const isInvalid = ofTask("Validate", (resource, _, cause, now) => failValidation(resource, cause, now));

export const STEP_TABLE: Readonly<Record<Step, StepRow>> = {
  Validate: {
    lambda: "Validate",
    does: "Checks the newest submission against today's rules. With no fleet to look at, it plans the first.",
    branches: ["BuildLaunchSpecs"],
    otherwise: "Decide",
    failure: {
      means: "An invalid spec fails its generation. Any other error counts as Decide's does.",
      blame: (resource, cause, now) =>
        (cause.reason === "InvalidSpec" ? isInvalid : cannotObserve)(resource, cause, now),
    },
  },
  BuildLaunchSpecs: {
    lambda: "BuildLaunchSpecs",
    does: "Looks up the AMIs and the old fleet's scaling, makes any template of ours, and stores the exact request with its client token.",
    branches: [],
    otherwise: "RequestWithRetry",
    failure: { means: CANDIDATE_FAILS, blame: ofTask("BuildLaunchSpecs", failCandidate) },
  },
  RequestWithRetry: {
    lambda: "RequestWithRetry",
    does: "Sends the stored request. It gives IAM two minutes to propagate a new role.",
    branches: [],
    otherwise: "WaitForActive",
    retries: [
      {
        ErrorEquals: ["RoleNotReady"],
        IntervalSeconds: 2,
        BackoffRate: 1.5,
        MaxDelaySeconds: 10,
        MaxAttempts: 200,
        JitterStrategy: "FULL",
      },
    ],
    failure: { means: CANDIDATE_FAILS, blame: ofTask("RequestWithRetry", failCandidate) },
  },
  WaitForActive: {
    lambda: "Decide",
    does: "Looks at every fleet in play and decides, as Decide does. It asks for another Wait until something is due.",
    branches: ["Wait", "ReadBack", "CheckHealth"],
    otherwise: "Route",
    failure: { means: NOTHING_DECIDED, blame: cannotObserve },
  },
  ReadBack: {
    lambda: "ReadBack",
    does: "Decides with the instances in view, and stores what EC2 reports. It releases the lease if nothing is left.",
    branches: ["Done", "Wait"],
    otherwise: "Route",
    failure: {
      means: "As Decide's, except that a rollout or a delete goes on, and only this step backs off.",
      blame: (resource, cause, now) => failToObserve(resource, "readBack", cause, now),
    },
  },
  Decide: {
    lambda: "Decide",
    does: "Looks at every fleet in play, runs one pass of the core, and names the next step.",
    branches: [
      "Validate",
      "BuildLaunchSpecs",
      "RequestWithRetry",
      "Modify",
      "CheckHealth",
      "Drain",
      "Terminate",
      "Cancel",
      "TagInstances",
      "SyncScaling",
      "TidyTemplate",
      "ReadBack",
      "Wait",
    ],
    otherwise: "Done",
    failure: { means: NOTHING_DECIDED, blame: cannotObserve },
  },
  Modify: {
    lambda: "Modify",
    does: "Changes a fleet's mutable settings and its tags in place, first making any template version that it needs.",
    branches: ["Wait"],
    otherwise: "WaitForActive",
    failure: {
      means: "An edit's generation fails, and what went through is undone. A repair backs off.",
      blame: ofTask("Modify", failModify),
    },
  },
  CheckHealth: {
    lambda: "CheckHealth",
    does: "Decides with the instances' health in view. Every step that takes a serving instance away follows from it.",
    branches: ["Wait"],
    otherwise: "Route",
    failure: {
      means: "It backs off, and no instance goes meanwhile. After five failures the rollout fails.",
      blame: (resource, cause, now) => failUpkeep(resource, "health", cause, now),
    },
  },
  Drain: {
    lambda: "Drain",
    does: "Takes instances out of their load balancers and their ECS cluster, or puts them back.",
    branches: ["Wait"],
    otherwise: "Decide",
    failure: {
      means: DRAIN_BACKS_OFF,
      blame: ofTask("Drain", (resource, _, cause, now) => failUpkeep(resource, "drain", cause, now)),
    },
  },
  Terminate: {
    lambda: "Terminate",
    does: "Terminates a batch of drained instances.",
    branches: ["Wait"],
    otherwise: "Decide",
    failure: {
      means: DRAIN_BACKS_OFF,
      blame: ofTask("Terminate", (resource, _, cause, now) => failUpkeep(resource, "drain", cause, now)),
    },
  },
  Cancel: {
    lambda: "Cancel",
    does: "Cancels a fleet that is retiring.",
    branches: ["Wait"],
    otherwise: "Decide",
    failure: {
      means: "It backs off, and is tried for as long as the fleet runs.",
      blame: ofTask("Cancel", failCancel),
    },
  },
  TagInstances: {
    lambda: "TagInstances",
    does: "Puts missing tags on instances and volumes, and gives a single instance its settings.",
    branches: ["Wait"],
    otherwise: "Decide",
    failure: {
      means: "It backs off, and holds nothing else up.",
      blame: ofTask("TagInstances", (resource, _, cause, now) => failUpkeep(resource, "tag", cause, now)),
    },
  },
  SyncScaling: {
    lambda: "SyncScaling",
    does: "Gives one fleet its scalable target, policies and alarms, or takes them away.",
    branches: ["Wait"],
    otherwise: "Decide",
    failure: {
      means: "It backs off, and is tried for as long as it is wanted. An edit that needs it fails.",
      blame: ofTask("SyncScaling", failScaling),
    },
  },
  TidyTemplate: {
    lambda: "TidyTemplate",
    does: "Deletes a launch template of ours, or those of its versions that nothing uses.",
    branches: ["Wait"],
    otherwise: "Decide",
    failure: {
      means: "It backs off, and holds up only a delete.",
      blame: ofTask("TidyTemplate", (resource, _, cause, now) => failUpkeep(resource, "templates", cause, now)),
    },
  },
};

export const RECORD_FAILURE: Omit<StepRow, "failure"> = {
  lambda: "RecordFailure",
  does: "Stores why a step failed, by that step's own rule. Decide then cleans up.",
  branches: ["Wait"],
  otherwise: "Decide",
};
