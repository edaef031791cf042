// The state machine and its page in the docs, both from the step table.
import { RECORD_FAILURE, type Retrier, STEP_TABLE, type StepRow } from "../src/workflow/table.ts";

type Row = Omit<StepRow, "failure">;

const JITTERED = { IntervalSeconds: 2, BackoffRate: 2, JitterStrategy: "FULL" } as const;
const EVERY_STEP_RETRIES: readonly Retrier[] = [
  { ErrorEquals: ["Lambda.TooManyRequestsException"], ...JITTERED, MaxDelaySeconds: 60, MaxAttempts: 30 },
  { ErrorEquals: ["States.TaskFailed", "States.Timeout"], ...JITTERED, MaxDelaySeconds: 20, MaxAttempts: 10 },
];
const NEVER_RETRIED: Retrier = { ErrorEquals: ["StepFailed"], MaxAttempts: 0 };

export function stateMachine(): object {
  const steps = Object.entries(STEP_TABLE).flatMap(([name, row]) =>
    statesOf(name, row, { ResultPath: `$.failed.${name}`, Next: "RecordFailure" }),
  );
  return {
    Comment: "Reconciles one resource. Generated from src/workflow/table.ts by `npm run generate`. Do not edit.",
    StartAt: "Validate",
    TimeoutSeconds: 86_400,
    States: {
      ...Object.fromEntries(steps),
      Wait: { Type: "Wait", SecondsPath: "$.seconds", OutputPath: "$.afterWait", Next: "WaitForActive" },
      ...Object.fromEntries(statesOf("RecordFailure", RECORD_FAILURE, { Next: "Unrecorded" })),
      Unrecorded: {
        Type: "Fail",
        Error: "FailureNotRecorded",
        Cause: "A step failed and the table would not take the reason. The scan restarts this work.",
      },
      Done: { Type: "Succeed" },
    },
  };
}

/** A step is a Task, and mostly a Choice that follows it. */
function statesOf(name: string, row: Row, onError: object): [string, object][] {
  const task = {
    Type: "Task",
    Comment: row.does,
    Resource: `\${${row.lambda}Arn}`,
    TimeoutSeconds: 300,
    Retry: [NEVER_RETRIED, ...(row.retries ?? []), ...EVERY_STEP_RETRIES],
    Catch: [{ ErrorEquals: ["States.ALL"], ...onError }],
    Next: row.branches.length === 0 ? row.otherwise : choiceAfter(name),
  };
  if (row.branches.length === 0) return [[name, task]];
  const Choices = row.branches.map((Next) => ({ Variable: "$.next", StringEquals: Next, Next }));
  return [
    [name, task],
    [choiceAfter(name), { Type: "Choice", Choices, Default: row.otherwise }],
  ];
}

function choiceAfter(step: string): string {
  return step === "Decide" ? "Route" : `After${step}`;
}

export function workflowPage(): string {
  const rows = Object.entries(STEP_TABLE).map(
    ([name, { does, failure }]) => `| ${name} | ${does} | ${failure.means} |`,
  );
  return `<!-- Generated from src/workflow/table.ts by \`npm run generate\`. Do not edit. -->

# The workflow

One execution reconciles one resource. The thick line is a create.

\`\`\`mermaid
flowchart TD
${edges().join("\n")}
\`\`\`

Two kinds of edge are left out of the picture. A step that EC2 throttles goes to Wait. A step that fails goes to RecordFailure, and from there to Decide.

| Step | What it does | When it fails |
| --- | --- | --- |
${rows.join("\n")}

A step is retried ${EVERY_STEP_RETRIES[1]?.MaxAttempts} times before it counts as failed, unless EC2 has clearly refused. It acts only on the task that the last decision stored for it. A user's command withdraws that task, and the step then passes straight on.
`;
}

const CREATE = ["Validate", "BuildLaunchSpecs", "RequestWithRetry", "WaitForActive", "ReadBack", "Done"];

function edges(): string[] {
  const pairs = Object.entries(STEP_TABLE).flatMap(([name, { branches, otherwise }]): [string, string][] => {
    const from = name === "Decide" ? "Route" : name;
    const waits = name === "Decide" || otherwise === "Route";
    const targets = [...branches.filter((to) => waits || to !== "Wait"), otherwise];
    return targets.map((to) => [from, to]);
  });
  const arrow = (from: string, to: string): string => (CREATE[CREATE.indexOf(to) - 1] === from ? "==>" : "-->");
  const lines = pairs.map(([from, to]) => `${from} ${arrow(from, to)} ${to}`);
  return [...lines, "Wait --> WaitForActive", "Decide --> Route{Route}"].map((line) => `    ${line}`);
}
