/** The workflow's steps, as a resource's status and events name them. */
export const STEPS = [
  "Validate",
  "Decide",
  "BuildLaunchSpecs",
  "RequestWithRetry",
  "WaitForActive",
  "Modify",
  "CheckHealth",
  "Drain",
  "Terminate",
  "Cancel",
  "TagInstances",
  "SyncScaling",
  "TidyTemplate",
  "ReadBack",
] as const;
export type Step = (typeof STEPS)[number];
