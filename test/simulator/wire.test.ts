import { request as httpRequest, type OutgoingHttpHeaders } from "node:http";
import { expect, test } from "vitest";
import { isLocalRequest } from "../../src/lib/loopback.ts";
import { MAX_BODY_BYTES } from "../../src/simulator/wire/server.ts";
import { AMI, LAUNCH, ROLE, start } from "./harness.ts";

const CREATE = new URLSearchParams({
  Action: "RequestSpotFleet",
  Version: "2016-11-15",
  "SpotFleetRequestConfig.IamFleetRole": ROLE,
  "SpotFleetRequestConfig.TargetCapacity": "1",
  "SpotFleetRequestConfig.LaunchSpecifications.1.ImageId": AMI,
  "SpotFleetRequestConfig.LaunchSpecifications.1.InstanceType": "m5.large",
}).toString();

function post(url: string, body: string, headers: OutgoingHttpHeaders = {}, method = "POST") {
  return new Promise<{ status?: number; text: string }>((resolve, reject) => {
    const request = httpRequest(url, { method, headers }, async (response) => {
      resolve({ status: response.statusCode, text: Buffer.concat(await response.toArray()).toString() });
    });
    request.on("error", reject).end(body);
  });
}

test("the empty strings and empty lists that the Go SDK sends are accepted", async () => {
  const { url, simulator } = await start();
  const launch = "SpotFleetRequestConfig.LaunchSpecifications.1";
  const empties = [
    "SpotPrice",
    "SubnetId",
    "UserData",
    "GroupSet",
    "IamInstanceProfile.Name",
    "Placement.AvailabilityZone",
  ];
  const answer = await post(url, CREATE + empties.map((key) => `&${launch}.${key}=`).join(""));
  expect(answer.text).toContain(`<spotFleetRequestId>${simulator.fleets()[0]?.id}</spotFleetRequestId>`);
  expect((await post(url, "Action=DescribeSpotFleetRequests")).text).toContain("<spotPrice></spotPrice>");
});

test("markup, line breaks and other scripts in a tag come back unchanged", async () => {
  const { launch, describe } = await start();
  const Tags = [{ Key: "__proto__", Value: `</value>&amp; "a+b" %20 '東京' 🚀\r\nend` }];
  const id = await launch({ TagSpecifications: [{ ResourceType: "spot-fleet-request", Tags }] });
  expect((await describe(id)).Tags).toEqual(Tags);
});

test("fifty specifications with 16 KiB of user data each come back whole and in order", async () => {
  const { launch, describe } = await start();
  const LaunchSpecifications = Array.from({ length: 50 }, (_, n) => ({
    ...LAUNCH,
    SubnetId: `subnet-${n}`,
    UserData: Buffer.alloc(16_384, n).toString("base64"),
  }));
  expect(await describe(await launch({ LaunchSpecifications }))).toMatchObject({ LaunchSpecifications });
});

test.each([
  { code: "InvalidAction", body: "Action=constructor" },
  { code: "MissingParameter", body: "Action=RequestSpotFleet" },
  { code: "UnknownParameter", body: `${CREATE}&__proto__.x=1` },
  { code: "UnknownParameter", body: `${CREATE}&SpotFleetRequestConfig.LaunchSpecifications.one.KeyName=k` },
  { code: "InvalidParameterValue", body: `${CREATE}&SpotFleetRequestConfig.ValidUntil=soon` },
  { code: "InvalidPaginationToken", body: "Action=DescribeInstances&NextToken=x" },
  { code: "DryRunOperation", body: `${CREATE}&DryRun=true` },
  { code: "UnauthorizedOperation", body: CREATE, headers: { host: "example.test" } },
  { code: "UnauthorizedOperation", body: CREATE, headers: { origin: "https://example.test" } },
  { code: "UnsupportedOperation", body: "", method: "GET" },
  { code: "RequestTooLarge", body: `${CREATE}&x=`.padEnd(MAX_BODY_BYTES + 1, "x") },
  {
    code: "RequestTooLarge",
    body: `${CREATE}&x=`.padEnd(MAX_BODY_BYTES + 1, "x"),
    headers: { "transfer-encoding": "chunked" },
  },
])("a request refused with $code makes no fleet", async ({ code, body, headers, method }) => {
  const { url, simulator } = await start();
  const { status, text } = await post(url, body, headers, method);
  expect(text).toContain(`<Response><Errors><Error><Code>${code}</Code>`);
  expect(Math.floor((status ?? 0) / 100)).toBe(4);
  expect(simulator.fleets()).toEqual([]);
});

test.each([
  [{ host: "127.0.0.1:4590" }, true],
  [{ host: "[::1]:4590" }, true],
  [{ host: "LOCALHOST:4590", origin: "http://localhost:4590" }, true],
  [{}, false],
  [{ host: "localhost.example.test" }, false],
  [{ host: "127.0.0.1:4590", origin: "null" }, false],
  [{ host: "127.0.0.1:4590", origin: "http://127.0.0.1:8080" }, false],
])("whether a request with %j is local: %j", (headers, local) => {
  expect(isLocalRequest(headers)).toBe(local);
});
