import { expect, test } from "vitest";
import { imagesQuery } from "../../src/api/images.ts";
import { AMI, fleet, OTHER_AMI } from "../support/fleets.ts";
import type { TestStack } from "../support/stack.ts";
import { expectProblem, shareStack, withoutEffect } from "./support.ts";

let stack: TestStack;
shareStack((shared) => {
  stack = shared;
});

const point: TestStack["simulator"]["control"]["setParameter"] = (...args) =>
  stack.simulator.control.setParameter(...args);
const from = (parameter: string) => ({ ami: `resolve:ssm:${parameter}` });
const runningImages = () => stack.simulator.instances().flatMap((one) => (one.state === "running" ? one.imageId : []));

test.each([
  { kind: "fleet", spec: fleet({ target_capacity: 1, terminate_instances_on_delete: true }, from("/fleet")) },
  { kind: "instance", spec: { ...from("/instance"), instance_type: "m5.large" } },
] as const)("a $kind keeps its image until it is applied again, also in a taint or a rollback", async (each) => {
  const { kind, spec } = each;
  const [parameter, url] = [`/${kind}`, `/${kind}s/pinned`];
  const command = async (name: string) => {
    expect((await stack.api("POST", `${url}/${name}`)).status).toBe(202);
    await stack.idle();
    await stack.advance(10_000);
    return runningImages();
  };
  point(parameter, AMI);
  expect(JSON.stringify(await stack.apply("pinned", spec, { kind }))).not.toContain("resolve:ssm");
  expect(await stack.plan("pinned", spec, { kind })).toMatchObject({ action: "none", notes: [] });
  expect((await stack.api("PUT", url, spec)).status).toBe(200);

  point(parameter, OTHER_AMI);
  expect(await command("taint")).toEqual([AMI]);
  expect(await stack.plan("pinned", spec, { kind })).toMatchObject({
    action: "replace",
    changes: [{ from: AMI, to: OTHER_AMI }],
    images: [{ parameter, ami: OTHER_AMI }],
    notes: expect.arrayContaining([`The SSM parameter ${parameter} now gives ${OTHER_AMI}, and ${AMI} is in use.`]),
  });
  await stack.apply("pinned", spec, { kind });
  expect(await command("reconcile")).toEqual([OTHER_AMI]);

  point(parameter, null);
  expect(await command("rollback")).toEqual([AMI]);
  await stack.remove("pinned", { kind });
});

test("in a template of our own, a moved parameter rolls the instances within the fleet", async () => {
  const launch_template = { ...from("/weekly"), instance_types: ["m5.large", "c5.large"] };
  const spec = fleet({
    terminate_instances_on_delete: true,
    launch_specification: undefined,
    launch_template_config: [{ launch_template }],
  });
  point("/weekly", AMI);
  const { id } = (await stack.apply("weekly", spec)).status;
  expect(await stack.plan("weekly", spec)).toMatchObject({ action: "none" });

  point("/weekly", OTHER_AMI);
  expect(await stack.plan("weekly", spec)).toMatchObject({
    action: "update",
    changes: [{ path: "launch_template_config[0].launch_template.ami", from: AMI, to: OTHER_AMI }],
    notes: expect.arrayContaining([expect.stringContaining(`/weekly now gives ${OTHER_AMI}`)]),
  });
  expect((await stack.apply("weekly", spec)).status).toMatchObject({ id, phase: "active" });
  await stack.idle();
  expect(runningImages()).toEqual([OTHER_AMI, OTHER_AMI]);
  await stack.remove("weekly");
});

test("a plan's ETag is refused once the parameter has moved, and with the plan's images it submits those", async () => {
  const spec = fleet({ target_capacity: 0 }, from("/moving"));
  await stack.apply("moving", fleet({ target_capacity: 0 }));
  point("/moving", OTHER_AMI);
  const { etag, images } = await stack.plan("moving", spec);
  const put = (query = "") => stack.api("PUT", `/fleets/moving${query}`, spec, { "if-match": `${etag}` });

  point("/moving", "ami-0aaaaaaaaaaaaaaa3");
  expect(expectProblem(await withoutEffect(stack, put), 412).detail).toContain("has moved since the plan");
  const pinned = `?${new URLSearchParams({ images: `${imagesQuery(images)}` })}`;
  expect(await put(pinned)).toMatchObject({
    status: 202,
    body: { spec: { launch_specification: [{ ami: OTHER_AMI }] } },
  });
  expectProblem(await put(pinned), 412);
});

test("a plan's ETag alone is enough while the parameter holds still", async () => {
  const spec = fleet({ target_capacity: 0 }, from("/still"));
  await stack.apply("still", fleet({ target_capacity: 0 }));
  point("/still", OTHER_AMI);
  const { etag } = await stack.plan("still", spec);
  expect((await stack.api("PUT", "/fleets/still", spec, { "if-match": `${etag}` })).status).toBe(202);
});

test("a parameter means the same as its image written out, whatever that does to the pools' order", async () => {
  const pools = (...amis: string[]) =>
    fleet({ target_capacity: 0, launch_specification: amis.map((ami) => ({ ami, instance_type: "m5.large" })) });
  point("/a", OTHER_AMI);
  point("/b", ` ${AMI}\n`);
  await stack.apply("same", pools(AMI, OTHER_AMI));
  const answer = await stack.api("PUT", "/fleets/same", pools("resolve:ssm:/a", "resolve:ssm:/b", AMI));
  expect(answer).toMatchObject({ status: 200, body: { generation: 1 } });
});

test("a version, a label and an ARN each name an image", async () => {
  point("/named", AMI, { labels: ["stable"] });
  point("/named", OTHER_AMI);
  const imageOf = async (name: string) => (await stack.plan("new", fleet({}, from(name)))).images?.[0]?.ami;
  const names = ["/named:1", "/named:stable", "arn:aws:ssm:us-east-1:111122223333:parameter/named"];
  expect(await Promise.all(names.map(imageOf))).toEqual([AMI, AMI, OTHER_AMI]);
});

test.each([
  ["/missing", "/missing does not exist in us-east-1"],
  ["/words:9", "/words:9 does not exist"],
  ["/words", "/words does not hold an AMI id"],
  ["/chained", "/chained does not hold an AMI id"],
  ["/secret", "/secret is a SecureString"],
  ["", "must be an AMI id"],
  ["/a b", "must be an AMI id"],
])("resolve:ssm:%s is a fault at its field, which quotes no value", async (parameter, words) => {
  point("/words", "hunter2");
  point("/chained", "resolve:ssm:/words");
  point("/secret", "hunter2", { type: "SecureString" });
  const spec = fleet({}, { ...from(parameter), instance_type: undefined, instance_types: ["m5.large", "c5.large"] });
  for (const [method, url] of [
    ["PUT", "/fleets/bad"],
    ["POST", "/fleets/bad/plan"],
  ] as const) {
    const problem = expectProblem(await withoutEffect(stack, () => stack.api(method, url, spec)), 422);
    expect(problem.errors).toEqual([{ path: "launch_specification[0].ami", message: expect.stringContaining(words) }]);
    expect(JSON.stringify([problem, stack.logs])).not.toContain("hunter2");
  }
});

test.each([
  { name: "AccessDeniedException", status: 422 },
  { name: "ThrottlingException", status: 503 },
  { name: "TimeoutError", status: 500 },
])("$name from SSM answers $status, and stores nothing", async ({ name, status }) => {
  const undo = stack.aroundCall((call, run) =>
    call.service === "ssm" ? Promise.reject(Object.assign(new Error("No"), { name })) : run(),
  );
  const put = () => stack.api("PUT", "/fleets/bad", fleet({}, from("/any")));
  expectProblem(await withoutEffect(stack, put).finally(undo), status);
});

test.each(["/any", "/any=m5.large", `/other=${AMI}`])("?images=%s is refused", async (images) => {
  const answer = await stack.api("PUT", `/fleets/bad?${new URLSearchParams({ images })}`, fleet({}, from("/any")));
  expect(expectProblem(answer, 422).errors).toMatchObject([{ path: "images" }]);
});

test("a spec cannot make more than ten lookups", async () => {
  const launches = Array.from({ length: 11 }, (_, index) => ({ ...from(`/p${index}`), instance_type: "m5.large" }));
  const answer = await stack.api("PUT", "/fleets/bad", fleet({ launch_specification: launches }));
  expect(expectProblem(answer, 422).errors).toEqual([
    { path: "launch_specification[10].ami", message: expect.stringContaining("at most 10") },
  ]);
});
