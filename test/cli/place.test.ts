import { join } from "node:path";
import { afterEach, beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { Spotkeeper } from "../../src/client/index.ts";
import { type LocalStackOptions, startLocalStack } from "../../src/local/index.ts";
import { isolateAwsSettings } from "../client/aws-settings.ts";
import { mockAws, mockProxy, useProfiles, xml, xmlError } from "../client/mock-aws.ts";
import { mockServer } from "../client/mock-server.ts";
import { fleetYaml, workspace } from "../files/workspace.ts";
import { cli } from "./cli.ts";

beforeEach(isolateAwsSettings);
afterEach(() => vi.unstubAllEnvs());

async function start(options: LocalStackOptions) {
  const stack = await startLocalStack({ port: 0, ec2Port: 0, scanIntervalSeconds: 0, scanAtStart: false, ...options });
  onTestFinished(stack.close);
  return stack;
}

test("a file is refused outside its account and region, with all beside it, and a plan says where it acts", async () => {
  const { url, name } = await start({ region: "eu-west-1", simulator: { accountId: "012345678901" } });
  const spotkeeper = (argv: string[], stdin?: string) => cli([...argv, "--endpoint", url], { stdin });
  const guarded = (account: string, region: string) =>
    `${fleetYaml({ name: "free" })}---\naccount: ${account}\nregion: ${region}\n${fleetYaml()}`;

  for (const command of ["plan", "apply"]) {
    const refused = await spotkeeper([command, "-", "--json"], guarded("111122223333", "us-east-1"));
    expect([refused.code, refused.json().errors]).toMatchObject([
      1,
      [
        { line: 9, path: "account", message: expect.stringContaining("the stack is in 012345678901") },
        { line: 10, path: "region", message: expect.stringContaining("the stack is in eu-west-1") },
      ],
    ]);
  }
  expect((await spotkeeper(["list", "--json"])).json()).toEqual([]);

  const here = guarded("012345678901", "eu-west-1");
  expect((await spotkeeper(["plan", "-"], here)).stdout).toContain(`012345678901, region eu-west-1, stack ${name}`);
  const place = { account: "012345678901", region: "eu-west-1", stack: name };
  expect((await spotkeeper(["apply", "-", "--json"], here)).json()).toMatchObject([
    { place, outcome: "active" },
    { place, outcome: "active" },
  ]);
});

test("a stack that does not say where it is satisfies no guard", async () => {
  const { url, seen } = await mockServer(() => ({ body: { orphans: [] } }));
  const refused = await cli(["apply", "-", "--endpoint", url], { stdin: `region: us-east-1\n${fleetYaml()}` });
  expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining("region: cannot be checked") });
  expect(seen.map(({ method }) => method)).toEqual(["GET"]);
});

test.each([
  { account: "999988887777", GetCallerIdentity: () => xml("GetCallerIdentity", "<Account>999988887777</Account>") },
  { account: null, GetCallerIdentity: () => xmlError("InvalidAction") },
])("a local stack on an AWS account is in its profile's region, and in $account", async ({ account, ...answers }) => {
  useProfiles();
  vi.stubEnv("AWS_REGION", undefined);
  const aws = await mockAws(answers);
  const { url } = await start({ aws: true, ec2Endpoint: aws.url, profile: "other" });
  expect((await new Spotkeeper({ endpoint: url }).status()).place).toMatchObject({ account, region: "eu-west-2" });
  expect(aws.calls).toMatchObject([{ key: "other" }]);
});

test.each(["list", "get web", "plan FILE", "apply FILE", "pause --all", "ui --port 0", "doctor", "deploy"])(
  "`%s` takes --region and --profile over the environment's",
  async (line) => {
    useProfiles();
    vi.stubEnv("AWS_PROFILE", "live");
    const aws = await mockAws({ DescribeStacks: () => xmlError("AccessDenied") });
    const file = join(workspace({ "web.yaml": fleetYaml() }), "web.yaml");
    const argv = [...line.replace("FILE", file).split(" "), "--profile", "other", "--region", "ap-south-1"];
    const { code, stdout, stderr } = await cli(argv);
    expect([code, stdout + stderr]).toEqual([1, expect.stringContaining("in ap-south-1")]);
    expect(new Set(aws.calls.map(({ key }) => key))).toEqual(new Set(["other"]));
  },
);

test.each([
  ["list --profile othre", 'no AWS profile "othre"'],
  ["deploy --profile othre", 'no AWS profile "othre"'],
  ["list --profile=", "must name an AWS profile"],
  ["list --region us-east-1a", "must be a region"],
  ["list --region eu-west-1 --endpoint https://a1.execute-api.us-east-1.localhost:PORT", "endpoint is in us-east-1"],
])("`%s` is refused before any call", async (line, words) => {
  useProfiles();
  const [aws, proxy] = [await mockAws(), await mockProxy()];
  vi.stubEnv("HTTPS_PROXY", proxy.url);
  const argv = line.replace("PORT", new URL(aws.url).port).split(" ");
  expect(await cli(argv)).toMatchObject({ code: 1, stderr: expect.stringContaining(words) });
  expect([aws.calls, proxy.tunnels]).toEqual([[], []]);
});
