import { RequestSpotInstancesCommand, type RequestSpotInstancesRequest } from "@aws-sdk/client-ec2";
import type { Ec2 } from "../../aws/ec2.ts";
import type { Writer } from "../../model/backend.ts";
import { type InstanceSpec, startsAt, toInstanceRequest } from "../../spec/index.ts";
import { forStoring, sendStored } from "../request.ts";
import { configureInstance } from "./configure.ts";

interface Stored {
  instance: RequestSpotInstancesRequest;
}

export function spotInstanceWriter(ec2: Ec2): Writer {
  return {
    build(spec, ClientToken, rootDevices, now): Stored {
      // EC2 refuses a request that starts in the past, which every later heal of it would.
      const startsAhead = { ...spec, valid_from: startsAt(spec) > now ? spec.valid_from : undefined };
      return { instance: { ...toInstanceRequest(startsAhead as InstanceSpec, forStoring(rootDevices)), ClientToken } };
    },
    request: (built, userData) =>
      sendStored<Stored>(built, userData, async ({ instance }) => {
        const { SpotInstanceRequests: [request] = [] } = await ec2.send(new RequestSpotInstancesCommand(instance));
        return request?.SpotInstanceRequestId;
      }),
    modify: (id) => Promise.reject(new Error(`${id} is a single request, and has no mutable setting.`)),
    configure: (id, changes, live) => configureInstance(ec2, id, changes, live),
  };
}
