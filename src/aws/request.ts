import {
  RequestSpotFleetCommand,
  RequestSpotInstancesCommand,
  type RequestSpotInstancesRequest,
  type SpotFleetRequestConfigData,
} from "@aws-sdk/client-ec2";
import {
  isFleetSpec,
  type RootDevices,
  type Spec,
  toFleetConfig,
  toInstanceRequest,
  type UserData,
} from "../spec/index.ts";
import type { Ec2 } from "./ec2.ts";
import { safeText } from "./errors.ts";

/** A request as it is stored: `UserData` holds the script's hash, and dates are text. */
export type StoredRequest = { fleet: SpotFleetRequestConfigData } | { instance: RequestSpotInstancesRequest };

export function buildRequest(spec: Spec, token: string, rootDevices: RootDevices): StoredRequest {
  const context = { rootDevices, userData: (hash: string): string => hash };
  if (isFleetSpec(spec)) return { fleet: { ...toFleetConfig(spec, context), ClientToken: token } };
  return { instance: { ...toInstanceRequest(spec, context), ClientToken: token } };
}

export function userDataHashesIn(request: StoredRequest): string[] {
  const launches =
    "fleet" in request ? (request.fleet.LaunchSpecifications ?? []) : [request.instance.LaunchSpecification];
  return [...new Set(launches.flatMap((launch) => launch?.UserData ?? []))];
}

/** Answers the new fleet's id, or the same id again when EC2 has seen the token before. */
export async function sendRequest(ec2: Ec2, stored: StoredRequest, userData: UserData): Promise<string> {
  const request: StoredRequest = JSON.parse(JSON.stringify(stored), (key, value: string) => {
    if (key === "UserData") return userData[value];
    return key === "ValidFrom" || key === "ValidUntil" ? new Date(value) : value;
  });
  try {
    const id =
      "fleet" in request
        ? (await ec2.send(new RequestSpotFleetCommand({ SpotFleetRequestConfig: request.fleet }))).SpotFleetRequestId
        : (await ec2.send(new RequestSpotInstancesCommand(request.instance))).SpotInstanceRequests?.[0]
            ?.SpotInstanceRequestId;
    if (!id) throw new Error("EC2 answered the request without an id.");
    return id;
  } catch (error) {
    if (error instanceof Error) {
      error.message = safeText(error.message, Object.values(userData));
      error.stack = safeText(error.stack ?? "", Object.values(userData));
    }
    throw error;
  }
}
