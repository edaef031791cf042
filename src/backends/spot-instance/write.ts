import {
  CancelSpotInstanceRequestsCommand,
  RequestSpotInstancesCommand,
  type RequestSpotInstancesRequest,
} from "@aws-sdk/client-ec2";
import type { Ec2 } from "../../aws/ec2.ts";
import { answerTo } from "../../aws/errors.ts";
import { instancesWhere, NOT_TERMINATED, terminateInstances } from "../../aws/instances.ts";
import type { Answer, Writer } from "../../model/backend.ts";
import { type InstanceSpec, startsAt, toInstanceRequest } from "../../spec/index.ts";
import { forStoring, sendStored } from "../request.ts";
import { configureInstance } from "./configure.ts";
import { BY_REQUEST_ID } from "./read.ts";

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
    cancel: (id, terminate) => cancel(ec2, id, terminate),
  };
}

/** The request goes first: a persistent one would answer a termination with a new instance. */
async function cancel(ec2: Ec2, id: string, terminate: boolean): Promise<Answer> {
  const answer = await answerTo(ec2.send(new CancelSpotInstanceRequestsCommand({ SpotInstanceRequestIds: [id] })));
  return answer.is === "done" && terminate ? answerTo(terminateInstanceOf(ec2, id)) : answer;
}

async function terminateInstanceOf(ec2: Ec2, id: string): Promise<void> {
  const instances = await instancesWhere(ec2, BY_REQUEST_ID, [id], NOT_TERMINATED);
  const ids = instances.filter(({ facts }) => facts.state !== "shutting-down").map(({ facts }) => facts.id);
  await terminateInstances(ec2, ids);
}
