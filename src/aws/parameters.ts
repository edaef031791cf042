import { GetParameterCommand, SSMClient } from "@aws-sdk/client-ssm";
import type { Runtime, Services } from "../runtime/runtime.ts";
import { clientSettings } from "./connection.ts";

export type Ssm = Services["ssm"];

const TIMEOUT_MS = 3_000;
/** A name that SSM finds malformed is one that no parameter has. */
const MISSING = ["ParameterNotFound", "ParameterVersionNotFound", "ValidationException"];

export function connectSsm(runtime: Runtime): Ssm {
  return runtime.connect("ssm", (connection) => new SSMClient(clientSettings(connection, 3, TIMEOUT_MS)));
}

/** Undefined if there is no such parameter. A secure string is never decrypted. */
export async function readParameter(ssm: Ssm, name: string): Promise<{ type?: string; value: string } | undefined> {
  try {
    const { Parameter } = await ssm.send(new GetParameterCommand({ Name: name }));
    return Parameter && { type: Parameter.Type, value: Parameter.Value ?? "" };
  } catch (error) {
    if (error instanceof Error && MISSING.includes(error.name)) return undefined;
    throw error;
  }
}

export function isDenied(error: unknown): boolean {
  return error instanceof Error && error.name === "AccessDeniedException";
}
