// biome-ignore-all lint/suspicious/noTemplateCurlyInString: Terraform interpolates the same way.
// The grammar of Terraform 0.11 and earlier.
import { expect, test } from "vitest";
import { AMI, convert, fleetTf, onlySpec, said, saying } from "./support.ts";

const launchOf = async (launch: string, rest = "") =>
  onlySpec(await convert({ "main.tf": `${fleetTf("", launch)}${rest}` })).launch_specification[0];

const [F, G] = ['{ device_name = "/dev/sdf" }', '{ device_name = "/dev/sdg" }'];
const DISKS = [{ device_name: "/dev/sdf" }, { device_name: "/dev/sdg" }];

test.each([
  [`= ${F}`, `= ${G}`],
  [`= ${F}`, G],
  [F, `= ${G}`],
  [`= [${F}]`, `= [${G}]`],
  [`= ${F}`, `= [${G}]`],
  [`= [${F}]`, `= ${G}`],
  ['= "${map("device_name", "/dev/sdf")}"', G],
])("a block written as %s and again as %s gives both", async (first, second) => {
  expect((await launchOf(`ebs_block_device ${first}\nebs_block_device ${second}`)).ebs_block_device).toEqual(DISKS);
});

test("blocks repeat inside an assigned block, in each copy of a resource", async () => {
  const inner = `ami = "${AMI}", instance_type = "c5.large"\nebs_block_device ${F}\nebs_block_device = ${G}`;
  const text = fleetTf("count = 2").replace(/launch_specification \{[^}]*\}/, `launch_specification = {\n${inner}\n}`);
  const { resources } = await convert({ "main.tf": text });
  expect(resources.map(({ spec }) => spec.launch_specification[0].ebs_block_device)).toEqual([DISKS, DISKS]);
});

test.each<[string, object]>([
  ['tags = { a = "1" }\ntags = { b = "2" }\ntags { c = "3" }', { tags: { a: "1", b: "2", c: "3" } }],
  ['tags = [{ a = "1" }, { b = "2" }]', { tags: { a: "1", b: "2" } }],
  ['tags { "k8s.io/${var.cluster}" = "owned" }', { tags: { "k8s.io/blue": "owned" } }],
  ['tags = { team.name = "data", "${var.cluster}" = 1 }', { tags: { "team.name": "data", blue: "1" } }],
  ['tags\n=\n{\na\n=\n"1"\n, b = "2" c = "3" }\n, key_name = "k"', { tags: { a: "1", b: "2", c: "3" }, key_name: "k" }],
  [
    'vpc_security_group_ids = [, "sg-0a",, ]\nvpc_security_group_ids = ["sg-0b"]',
    { vpc_security_group_ids: ["sg-0a", "sg-0b"] },
  ],
  ["spot_price = .05 weighted_capacity = 2.", { spot_price: "0.05", weighted_capacity: 2 }],
  ['user_data = "#!\\x41\\102\\xc3\\xa9\\f\\n"', { user_data: "#!ABé\f\n" }],
  ['user_data = <<FÏN\ncurl -w "%{http_code}"\nFÏN', { user_data: 'curl -w "%{http_code}"\n' }],
  ['key_name = "${upper(\\"ops\\")}"', { key_name: "OPS" }],
  ['key_name = "${local.key}"', { key_name: "ops" }],
  ['key_name = "${var.nested["a"]["b"]["c"]}"', { key_name: "deep" }],
])("%j is read", async (launch, want) => {
  const rest = `variable\n"cluster"\n{ default = "blue" }\nlocals = { key = "ops" }
    variable nested { default = { a "b" { c = "deep" } } }`;
  expect(await launchOf(launch, rest)).toMatchObject(want);
});

test("an assigned lifecycle counts", async () => {
  const text = fleetTf('lifecycle = {\nignore_changes = ["target_capacity"]\nprevent_destroy = "true"\n}');
  expect(onlySpec(await convert({ "main.tf": text }))).toMatchObject({
    ignore_changes: ["target_capacity"],
    prevent_destroy: true,
  });
});

test("of a plain value that is set twice the later counts, with a note", async () => {
  const result = await convert({ "main.tf": fleetTf("target_capacity = 5") });
  expect(onlySpec(result).target_capacity).toBe(5);
  expect(result.notes).toContainEqual({ file: "main.tf", line: 4, message: saying("also set at line 3") });
});

test("an interpolation that does not parse matters only where a fleet needs it", async () => {
  const rest = 'variable "a" { description = "Like ${this one: {x}}." }\nlocals {\nbad = "${1 +}"\n}';
  expect(await launchOf('key_name = "k"', rest)).toMatchObject({ key_name: "k" });
  const { problems } = await convert({ "main.tf": fleetTf("", 'key_name = "${try(local.bad, "k")}"') + rest });
  expect(problems).toMatchObject([{ line: 13, message: saying("Not valid Terraform syntax") }]);
});

test.each([
  ['ebs_block_device = {\ndevice_name = "/dev/sdf"\nvolume_size = "big"\n}', 10],
  ['vpc_security_group_ids = [\n"sg-0a",\n"web",\n]', 10],
])("a fault inside %j has its own line", async (launch, line) => {
  expect((await convert({ "main.tf": fleetTf("", launch) })).problems).toMatchObject([{ line }]);
});

test("escapes that are not text are refused", async () => {
  expect(said((await convert({ "main.tf": fleetTf("", 'user_data = "\\xff"') })).problems)).toContain("not UTF-8");
});
