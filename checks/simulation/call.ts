import type { Services } from "../../src/runtime/runtime.ts";

/** One run of one Lambda. A doubled delivery is two of these. */
export interface Run {
  function: string;
  startedAt: number;
  deadline: number;
  /** For a workflow step. */
  execution?: string;
  resource?: string;
  /** For an API call: the number that the user gave the request. */
  request?: string;
  /** It has returned, crashed or timed out, so no answer reaches it any more. */
  over: boolean;
  crash(): void;
}

export interface Call {
  run: Run;
  service: keyof Services;
  /** An AWS action, or for the table a method. */
  action: string;
  /** The command's input, or the method's arguments. */
  args: readonly unknown[];
}

/** Makes a call take effect, at once. */
export type Effect = (call: Call) => unknown;

/** Whether the simulator answers the call, rather than the table or the local cloud. */
export function isSimulated({ service }: Call): boolean {
  return !["table", "sfn", "events", "sqs"].includes(service);
}

export function isEc2Write(call: Call): boolean {
  return isSimulated(call) && !/^(Describe|List|Get)/.test(call.action);
}

export function isTableWrite({ service, action }: Call): boolean {
  return service === "table" && (action === "put" || action === "delete" || action === "add");
}

/** `fleet/web` if the call is about that resource's record. */
export function recordOf({ service, action, args }: Call): string | undefined {
  if (service !== "table" || action === "query" || action === "getMany" || action === "describe") return undefined;
  const { pk, sk } = args[0] as { pk: string; sk: string };
  return pk === "fleet" || pk === "instance" ? `${pk}/${sk}` : undefined;
}

export function shortName(execution: string): string {
  return execution.slice(0, -16);
}

export function nameOf({ function: name, execution }: Run): string {
  return execution ? `${name} of ${shortName(execution)}` : name;
}
