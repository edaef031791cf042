import { mkdtemp, readdir, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { allRoutes } from "../../src/api/routes.ts";
import { type Deployment, deploy, TEMPLATE_FILE } from "../../src/deploy/index.ts";
import { packageRoot } from "../../src/lib/package-root.ts";
import { HANDLERS } from "../../src/local/handlers.ts";
import { readManifest } from "../../src/local/manifest.ts";
import { GRANTS, grantsIn } from "../support/roles.ts";

const passRoles = ["arn:aws:iam::111122223333:role/fleet", "arn:aws:iam::111122223333:role/web-*"];
const outDir = await mkdtemp(join(tmpdir(), "spotkeeper-template-"));
let deployment: Deployment;
let template: { Resources: Record<string, { Type: string; Properties: never }>; Outputs: object };

const all = (type: string) =>
  Object.values(template.Resources)
    .filter(({ Type }) => Type === type)
    .map(({ Properties }) => Properties);

beforeAll(async () => {
  deployment = await deploy({
    dryRun: true,
    outDir,
    passRoles,
    scanIntervalMinutes: 5,
    alarmEmail: "a@example.com",
    hideUserData: true,
  });
  template = JSON.parse(await readFile(join(outDir, TEMPLATE_FILE), "utf8"));
});
afterAll(() => rm(outDir, { recursive: true }));

test("serverless.yml declares exactly the API's routes, each on the function that serves it", () => {
  const declared = readManifest().functions.flatMap(({ name, routeKeys }) => routeKeys.map((key) => `${key} ${name}`));
  const wanted = allRoutes().map(({ routeKey, served_by }) => `${routeKey} ${served_by}`);
  expect(declared.sort()).toEqual(wanted.sort());
});

test("every route needs IAM authorisation", () => {
  const types = all("AWS::ApiGatewayV2::Route").map(({ AuthorizationType }) => AuthorizationType);
  expect(types).toEqual(allRoutes().map(() => "AWS_IAM"));
});

test("each file in functions/ is deployed with a zip and a role of its own, and hosted locally", async () => {
  const names = (await readdir(join(packageRoot(), "functions")))
    .filter((file) => file.endsWith(".ts"))
    .map((file) => basename(file, ".ts"))
    .sort();
  const lambdas = all("AWS::Lambda::Function");
  expect(lambdas.map(({ Handler }) => basename(Handler, ".handler")).sort()).toEqual(names);
  expect(Object.keys(HANDLERS).sort()).toEqual(names);
  expect(new Set(lambdas.map(({ Role }) => JSON.stringify(Role))).size).toBe(names.length);
  expect(deployment.zips.filter(({ bytes }) => bytes > 10_000)).toHaveLength(names.length);
  for (const lambda of lambdas) expect(lambda).toMatchObject({ Runtime: "nodejs24.x", Architectures: ["arm64"] });
});

test("the guide to deploying counts the functions", async () => {
  expect(await readFile("docs/deploy.md", "utf8")).toContain(
    `| ${all("AWS::Lambda::Function").length} Lambda functions |`,
  );
});

test("no role has a wildcard action, and only the listed roles may be passed", () => {
  const statements = all("AWS::IAM::Role")
    .flatMap(({ Policies }) => Policies)
    .flatMap(({ PolicyDocument: { Statement } }) => Statement)
    .map((statement) => statement["Fn::If"]?.[1] ?? statement);
  expect(statements.flatMap(({ Action }) => Action).filter((action) => action.includes("*"))).toEqual([]);
  const passing = statements.filter(({ Action }) => [Action].flat().includes("iam:PassRole"));
  expect(passing.length).toBeGreaterThan(0);
  for (const { Resource } of passing) expect(Resource).toEqual({ "Fn::Split": [",", passRoles.join(",")] });
});

test("only a fleet's instances may be terminated, and a single Spot instance by those that cancel requests", () => {
  const conditions = all("AWS::IAM::Role")
    .flatMap(({ Policies }) => Policies)
    .map(({ PolicyName, PolicyDocument: { Statement } }) => {
      const terminating = [Statement]
        .flat()
        .filter(({ Action }) => [Action].flat().includes("ec2:TerminateInstances" as never));
      return [PolicyName, terminating.map(({ Condition }) => Condition)] as const;
    })
    .filter(([, found]) => found.length > 0);
  const ofFleet = { Null: { "ec2:ResourceTag/aws:ec2spot:fleet-request-id": "false" } };
  const spot = { StringEquals: { "ec2:InstanceMarketType": "spot" } };
  expect(Object.fromEntries(conditions)).toEqual({
    terminate: [ofFleet],
    cancel: [ofFleet, spot],
    scan: [ofFleet, spot],
  });
});

test("the packaged roles are the ones that the tests hold each handler's calls against", () => {
  expect(grantsIn(template.Resources)).toEqual(GRANTS);
});

test("the table outlives the stack and can be restored", () => {
  expect(template.Resources.Table).toMatchObject({
    DeletionPolicy: "Retain",
    Properties: { PointInTimeRecoverySpecification: { PointInTimeRecoveryEnabled: true } },
  });
});

test("the schedule, the alarm on a stopped scan and the e-mail follow the settings", () => {
  expect(all("AWS::Events::Rule").flatMap(({ ScheduleExpression }) => ScheduleExpression ?? [])).toEqual([
    "rate(5 minutes)",
  ]);
  expect(template.Resources.ScanStoppedAlarm.Properties).toMatchObject({
    Period: "900",
    TreatMissingData: "breaching",
  });
  expect(all("AWS::SNS::Subscription")).toMatchObject([{ Endpoint: "a@example.com" }]);
});

const arnOf = (name: string) => ({ "Fn::GetAtt": [name, "Arn"] });

test("an alert goes to the alarms' topic, with the resource and its cause", () => {
  const { EventPattern, Targets } = template.Resources.AttentionRule.Properties;
  expect(EventPattern).toEqual({ source: ["spotkeeper"], "detail-type": ["Spotkeeper NeedsAttention"] });
  expect(Targets).toMatchObject([{ Arn: { Ref: "AlarmTopic" }, RoleArn: arnOf("AttentionRole") }]);
  const { InputPathsMap, InputTemplate } = Targets[0].InputTransformer;
  expect([...new Set(InputTemplate.match(/(?<=<)\w+/g))]).toEqual(Object.keys(InputPathsMap));
});

test("every other event rule sends to the queue, and may write to it and to the dead-letter queue", () => {
  const rules = all("AWS::Events::Rule").filter(({ EventPattern }) => EventPattern?.source[0].startsWith("aws."));
  expect(rules).toHaveLength(readManifest().queue.patterns.length);
  const Targets = [{ Arn: arnOf("EventQueue"), DeadLetterConfig: { Arn: arnOf("DeadLetters") } }];
  for (const rule of rules) expect(rule).toMatchObject({ Name: expect.stringMatching(/^spotkeeper-/), Targets });
  const Condition = { ArnLike: { "aws:SourceArn": { "Fn::Sub": expect.stringMatching(/:rule\/spotkeeper-\*$/) } } };
  expect(all("AWS::SQS::QueuePolicy").flatMap(({ PolicyDocument }) => PolicyDocument.Statement)).toMatchObject(
    ["EventQueue", "DeadLetters"].map((name) => ({ Action: "sqs:SendMessage", Resource: arnOf(name), Condition })),
  );
});

test("the queue feeds on-event at once and two batches at a time, and hides a message for longer than that can run", () => {
  const [mapping, ...others] = all("AWS::Lambda::EventSourceMapping");
  expect([mapping.MaximumBatchingWindowInSeconds ?? 0, others]).toEqual([0, []]);
  expect(mapping).toMatchObject({
    EventSourceArn: arnOf("EventQueue"),
    FunctionResponseTypes: ["ReportBatchItemFailures"],
    ScalingConfig: { MaximumConcurrency: 2 },
  });
  const { EventQueue, OnEventLambdaFunction } = template.Resources;
  expect(EventQueue.Properties.RedrivePolicy.deadLetterTargetArn).toEqual(arnOf("DeadLetters"));
  expect(EventQueue.Properties.VisibilityTimeout).toBeGreaterThan(OnEventLambdaFunction.Properties.Timeout);
});

test("hiding user data reaches every function, and the output that the next deployment reads", () => {
  for (const lambda of all("AWS::Lambda::Function"))
    expect(lambda).toMatchObject({ Environment: { Variables: { USER_DATA: "hidden" } } });
  expect(template.Outputs).toMatchObject({ UserData: { Value: "hidden" } });
});

test("the outputs that the CLI reads are there", () => {
  const wanted = ["ApiUrl", "TableName", "StateMachineArn", "AlarmTopicArn", "PassRoles"];
  expect(Object.keys(template.Outputs)).toEqual(expect.arrayContaining(wanted));
});
