import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { fixture, fleetTf, request } from "../convert/support.ts";
import { workspace } from "../files/workspace.ts";
import { cli } from "./cli.ts";

test.each(["request.json", "template.yaml"])("%s converts from a pipe as it does from a file", async (name) => {
  const flags = ["--name", "web", "--json"];
  const piped = await cli(["convert", "-", ...flags], { stdin: readFileSync(fixture(name), "utf8") });
  expect([piped.code, piped.json()]).toEqual([0, (await cli(["convert", fixture(name), ...flags])).json()]);
});

test("piped Terraform converts, and its problems name stdin and the line", async () => {
  expect((await cli(["convert", "-", "--json"], { stdin: fleetTf() })).json()).toMatchObject([{ name: "web" }]);
  expect((await cli(["convert", "-"], { stdin: fleetTf("spot_price = var.price") })).stderr).toContain("<stdin>:4:");
});

test("pools are written in the short form, and stay written out under --json", async () => {
  const LaunchSpecifications = ["m5.large", "c5.large"].flatMap((InstanceType) =>
    ["subnet-a", "subnet-b"].map((SubnetId) => ({ ImageId: "ami-1", InstanceType, SubnetId })),
  );
  const stdin = JSON.stringify(request({ LaunchSpecifications }));
  expect((await cli(["convert", "-"], { stdin })).stdout).toContain(
    "    - ami: ami-1\n      instance_types: [c5.large, m5.large]\n      subnet_id: subnet-a, subnet-b\n",
  );
  expect((await cli(["convert", "-", "--json"], { stdin })).json()[0].spec.launch_specification).toHaveLength(4);
});

test("a later --var-file wins, whatever it is called", async () => {
  const directory = workspace({
    "main.tf": `${fleetTf("spot_price = var.price")}variable "price" {}`,
    "all.tfvars": 'price = "0.1"',
    "prod.vars": 'price = "0.2"',
  });
  const files = ["all.tfvars", "prod.vars"].flatMap((name) => ["--var-file", join(directory, name)]);
  expect((await cli(["convert", directory, ...files, "--json"])).json()[0].spec.spot_price).toBe("0.2");
});

test("a --var-file that nothing can use gets a note", async () => {
  const values = join(workspace({ "prod.tfvars": "size = 2" }), "prod.tfvars");
  const { stderr } = await cli(["convert", fixture("request.json"), "--var-file", values]);
  expect(stderr).toContain("prod.tfvars: These values were not used");
});

test("when a default leaves nothing to convert, the error names the variable", async () => {
  const stdin = `${fleetTf("count = var.wanted ? 1 : 0")}variable "wanted" { default = false }`;
  const result = await cli(["convert", "-", "--json"], { stdin });
  expect([result.code, result.json().errors]).toMatchObject([
    1,
    [{ message: expect.stringContaining("--var wanted=") }],
  ]);
});

test("a list given as plain text is answered with how to write one", async () => {
  const stdin = fleetTf("", "subnet_id = element(module.vpc.subnets, 1)");
  expect((await cli(["convert", "-", "--var", "module.vpc.subnets=a,b"], { stdin })).stderr).toContain('["a","b"]');
});

test("the console's instance requirements are one problem, which says where they go", async () => {
  const InstanceRequirements = { VCpuCount: { Min: 1 }, MemoryMiB: { Min: 0 } };
  const stdin = JSON.stringify(request({}, { InstanceType: undefined, InstanceRequirements }));
  expect((await cli(["convert", "-", "--json"], { stdin })).json().errors).toMatchObject([
    { path: "LaunchSpecifications[0].InstanceRequirements", message: expect.stringContaining("Overrides") },
  ]);
});

test.each([
  ["destroy web", "`delete`"],
  ["apply web.yaml -auto-approve", "`--yes`"],
  ["convert main.tf -var-file=prod.tfvars", "`convert --var-file`"],
])("Terraform's `%s` is answered with %s", async (line, ours) => {
  expect(await cli(line.split(" "))).toMatchObject({ code: 1, stderr: expect.stringContaining(ours) });
});
