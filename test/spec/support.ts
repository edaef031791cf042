import {
  type Fault,
  type FleetSpec,
  fromFleetConfig,
  fromInstanceRequest,
  isFleetSpec,
  type Kind,
  parseSpec,
  toFleetConfig,
  toInstanceRequest,
} from "../../src/spec/index.ts";
import { fleet, type Input, launch, ROOT_DEVICES } from "./samples.ts";

export function parsed<K extends Kind>(kind: K, input: unknown) {
  const result = parseSpec(kind, input);
  if (!result.ok) throw new Error(JSON.stringify(result.faults));
  return result;
}

export const canonical = (input: unknown): FleetSpec => parsed("fleet", input).spec;

export function faultsOf(input: unknown, kind: Kind = "fleet"): Fault[] {
  const result = parseSpec(kind, input);
  return result.ok ? [] : result.faults;
}

/** A fleet with one launch specification for each set of extra fields. */
export const launching = (...entries: Input[]): Input => ({
  ...fleet,
  launch_specification: entries.map((entry) => ({ ...launch, ...entry })),
});

export function sent(kind: Kind, input: unknown): Input {
  const { spec, userData } = parsed(kind, input);
  const context = { rootDevices: ROOT_DEVICES, userData: (hash: string) => userData[hash] ?? "" };
  return { ...(isFleetSpec(spec) ? toFleetConfig(spec, context) : toInstanceRequest(spec, context)) };
}

export function readBack(kind: Kind, request: Input) {
  return (kind === "fleet" ? fromFleetConfig : fromInstanceRequest)(request, { rootDevices: ROOT_DEVICES });
}
