import { EC2Client } from "@aws-sdk/client-ec2";
import { ElasticLoadBalancingV2Client } from "@aws-sdk/client-elastic-load-balancing-v2";
import { clientSettings } from "../aws/connection.ts";
import { chainCredentials, regionIn, resolveRegion } from "../client/aws-account.ts";
import { SetupError } from "../client/errors.ts";
import { isLoopback, parseEndpoint } from "../client/http.ts";
import { ProxyAwareHandler } from "../client/sdk-handler.ts";
import type { Trial } from "./trial.ts";

interface Place {
  endpoint?: string;
  ec2Endpoint?: string;
  region?: string;
  profile?: string;
}

/** Clients for the account that the stack works in. */
export async function connectAws({
  endpoint,
  ec2Endpoint,
  region,
  profile,
}: Place): Promise<Pick<Trial, "ec2" | "elb">> {
  const api = endpoint === undefined ? undefined : parseEndpoint(endpoint);
  const ec2 = ec2Endpoint === undefined ? undefined : parseEndpoint(ec2Endpoint);
  const apiIsLocal = api !== undefined && isLoopback(api);
  // Looking at another EC2 than the stack's would make the clean-up report success without cause.
  if (apiIsLocal && !ec2) {
    throw new SetupError("endpoint", "A local stack needs --ec2-endpoint too, such as http://127.0.0.1:4591.");
  }
  if (ec2 && isLoopback(ec2)) {
    if (!apiIsLocal) throw new SetupError("endpoint", "A local --ec2-endpoint needs a local --endpoint too.");
    const credentials = { accessKeyId: "local", secretAccessKey: "local" };
    const local = { ...clientSettings({}, 3), endpoint: ec2Endpoint, region: "us-east-1", credentials };
    return { ec2: new EC2Client(local), elb: new ElasticLoadBalancingV2Client(local) };
  }
  const account = {
    ...clientSettings({}, 6),
    region: await resolveRegion((api && regionIn(api)) ?? region, profile),
    credentials: chainCredentials(undefined, profile),
    profile,
    requestHandler: new ProxyAwareHandler({ requestTimeout: 20_000, throwOnRequestTimeout: true }),
  };
  return { ec2: new EC2Client({ ...account, endpoint: ec2Endpoint }), elb: new ElasticLoadBalancingV2Client(account) };
}
