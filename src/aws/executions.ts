import { ListExecutionsCommand, SFNClient, StartExecutionCommand } from "@aws-sdk/client-sfn";
import { type Runtime, type Services, setting } from "../runtime/runtime.ts";
import { clientSettings } from "./connection.ts";

export interface Workflow {
  sfn: Services["sfn"];
  stateMachineArn: string;
}

export function connectWorkflow(runtime: Runtime): Workflow {
  return {
    sfn: runtime.connect("sfn", (connection) => new SFNClient(clientSettings(connection, 3, 5_000))),
    stateMachineArn: setting(runtime, "STATE_MACHINE_ARN"),
  };
}

/** Safe to repeat: an execution of that name that is still running counts as started. */
export async function startExecution(
  { sfn, stateMachineArn }: Workflow,
  name: string,
  state: object,
): Promise<"running" | "closed"> {
  try {
    await sfn.send(new StartExecutionCommand({ stateMachineArn, name, input: JSON.stringify(state) }));
    return "running";
  } catch (error) {
    if (error instanceof Error && error.name === "ExecutionAlreadyExists") return "closed";
    throw error;
  }
}

export async function runningExecutions({ sfn, stateMachineArn }: Workflow): Promise<Set<string>> {
  const names = new Set<string>();
  let nextToken: string | undefined;
  do {
    const page = await sfn.send(
      new ListExecutionsCommand({ stateMachineArn, statusFilter: "RUNNING", maxResults: 1000, nextToken }),
    );
    for (const execution of page.executions ?? []) names.add(execution.name ?? "");
    nextToken = page.nextToken;
  } while (nextToken);
  return names;
}
