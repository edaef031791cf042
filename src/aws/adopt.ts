// Reads a fleet or a single request in full, to import it.
import { DescribeInstanceAttributeCommand, type SpotInstanceRequest } from "@aws-sdk/client-ec2";
import type { Sighting } from "../reconcile/world.ts";
import {
  fromFleetConfig,
  fromInstanceRequest,
  type Kind,
  type ReadBack,
  type RootDevices,
  type Spec,
} from "../spec/index.ts";
import { readFleets, sightingOf } from "./describe-fleets.ts";
import { readSpotRequests, spotSightingOf } from "./describe-spot-requests.ts";
import type { Ec2 } from "./ec2.ts";
import { isMalformedId, meaningOf } from "./errors.ts";

export interface Adoptee {
  sighting: Sighting;
  readBack(rootDevices: RootDevices): ReadBack<Spec>;
}

export async function readAdoptee(ec2: Ec2, kind: Kind, id: string): Promise<Adoptee | undefined> {
  try {
    if (kind === "instance") {
      const [request] = await readSpotRequests(ec2, [id]);
      const whole = request && (await withUserData(ec2, request));
      return (
        whole && {
          sighting: spotSightingOf(whole),
          readBack: (rootDevices) => fromInstanceRequest(whole, { rootDevices }),
        }
      );
    }
    const fleet = (await readFleets(ec2, [id], (one) => one)).find((one) => one.SpotFleetRequestId === id);
    const config = fleet?.SpotFleetRequestConfig ?? {};
    return (
      fleet && {
        sighting: sightingOf(fleet),
        readBack: (rootDevices) => fromFleetConfig(config, { tags: fleet.Tags ?? [], rootDevices }),
      }
    );
  } catch (error) {
    if (meaningOf(error) === "not-found" || isMalformedId(error)) return undefined;
    throw error;
  }
}

/** A single request's answer may leave the user data out. Its instance still has it. */
async function withUserData(ec2: Ec2, request: SpotInstanceRequest): Promise<SpotInstanceRequest> {
  if (request.LaunchSpecification?.UserData || !request.InstanceId || request.State !== "active") return request;
  const answer = await ec2.send(
    new DescribeInstanceAttributeCommand({ InstanceId: request.InstanceId, Attribute: "userData" }),
  );
  return { ...request, LaunchSpecification: { ...request.LaunchSpecification, UserData: answer.UserData?.Value } };
}
