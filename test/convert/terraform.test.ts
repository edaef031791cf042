// biome-ignore-all lint/suspicious/noTemplateCurlyInString: Terraform and CloudFormation interpolate the same way.
import { expect, test } from "vitest";
import { AMI, convert, fleetTf, LAUNCH, onlySpec, ROLE, said, saying } from "./support.ts";

const instanceTf = (body: string) =>
  `resource "aws_spot_instance_request" "box" {\n  ami = "${AMI}"\n  instance_type = "m5.large"\n  ${body}\n}\n`;

test.each([
  { body: "", kept: false, note: /leaves this fleet's instances running/ },
  {
    body: "terminate_instances_with_expiration = true",
    kept: true,
    note: /terminate_instances_on_delete is true/,
  },
  { body: "terminate_instances_on_delete = true", kept: true, note: /^$/ },
  {
    body: "terminate_instances_on_delete = true\nterminate_instances_with_expiration = false",
    kept: true,
    note: /^$/,
  },
  {
    body: "terminate_instances_on_delete = false\nterminate_instances_with_expiration = true",
    kept: false,
    note: /^$/,
  },
])("a delete does what it did in Terraform with $body", async ({ body, kept, note }) => {
  const result = await convert({ "main.tf": fleetTf(body) });
  expect(onlySpec(result).terminate_instances_on_delete).toBe(kept);
  expect(said(result.notes)).toMatch(note);
});

test("variables take Terraform's precedence", async () => {
  const names = ["a", "b", "c", "d", "e"];
  const set = (from: number, value: string) =>
    names
      .slice(from)
      .map((name) => `${name} = "${value}"\n`)
      .join("");
  const files = {
    "main.tf": fleetTf(`tags = { ${names.map((name) => `${name} = var.${name}`)} }`),
    "variables.tf": names.map((name) => `variable "${name}" { default = "default" }\n`).join(""),
    "terraform.tfvars": set(1, "tfvars"),
    "a.auto.tfvars.json": { c: "auto", d: "auto", e: "auto" },
    "prod.tfvars": set(3, "named"),
  };
  const spec = onlySpec(await convert(files, { paths: ["main.tf", "prod.tfvars"], vars: { e: "flag" } }));
  expect(spec.tags).toEqual({ a: "default", b: "tfvars", c: "auto", d: "named", e: "flag" });
});

test("a --var is converted to its variable's type", async () => {
  const files = {
    "main.tf": `variable "n" { type = number }\nvariable "m" { type = map(string) }\n${fleetTf("tags = var.n == 3 ? var.m : {}")}`,
  };
  expect(onlySpec(await convert(files, { vars: { n: "3", m: "{a = 1}" } })).tags).toEqual({ a: "1" });
  expect(said((await convert(files, { vars: { n: "many", m: "{}" } })).problems)).toContain(
    "var.n does not fit its type",
  );
});

test("every missing value is named with its line and its --var, which then supplies it", async () => {
  const launch =
    'subnet_id = module.vpc.subnets[1]\nkey_name = "${local.key}-x"\nvpc_security_group_ids = aws_security_group.a[*].id';
  const files = {
    "main.tf": fleetTf("", launch),
    "locals.tf": 'variable "key" {}\nlocals {\n key = var.key\n unused = nonsense()\n}',
  };
  const { problems, resources } = await convert(files);
  expect(resources).toEqual([]);
  expect(problems).toEqual([
    {
      file: "main.tf",
      line: 8,
      path: "launch_specification[0].subnet_id",
      message: saying("--var 'module.vpc.subnets[1]=...'"),
    },
    { file: "locals.tf", line: 3, path: "launch_specification[0].key_name", message: saying("--var key=...") },
    {
      file: "main.tf",
      line: 10,
      path: saying("vpc_security"),
      message: saying("--var 'aws_security_group.a[*].id=...'"),
    },
  ]);
  const vars = {
    "module.vpc.subnets": '["subnet-0aaaaaaa","subnet-0bbbbbbb"]',
    key: "ops",
    "aws_security_group.a.*.id": '["sg-0aaaaaaa"]',
  };
  expect(onlySpec(await convert(files, { vars })).launch_specification).toEqual([
    { ...LAUNCH, subnet_id: "subnet-0bbbbbbb", key_name: "ops-x", vpc_security_group_ids: ["sg-0aaaaaaa"] },
  ]);
});

test.each([
  ['try(aws_key_pair.a.id, "fallback")', "aws_key_pair.a.id"],
  ['can(data.aws_ami.a.id) ? "a" : "b"', "data.aws_ami.a.id"],
  ['try(cidrhost("10.0.0.0/8", 1), "fallback")', "cidrhost()"],
  ["timestamp()", "new value on every run"],
  ["terraform.workspace", "--var terraform.workspace="],
])("%s is a problem rather than a guess", async (expression, message) => {
  expect(said((await convert({ "main.tf": fleetTf("", `key_name = ${expression}`) })).problems)).toContain(message);
});

test("a name that the module states is known", async () => {
  const files = {
    "main.tf": `${fleetTf("", "key_name = aws_key_pair.a.key_name")}resource "aws_key_pair" "a" { key_name = "ops" }`,
  };
  expect(onlySpec(await convert(files)).launch_specification).toMatchObject([{ key_name: "ops" }]);
});

test("unknown fields and invalid values are reported at their lines", async () => {
  const { problems } = await convert({ "main.tf": fleetTf('fleet_type = "often"', 'keyname = "ops"') });
  expect(problems).toMatchObject([
    { line: 4, path: "fleet_type" },
    { line: 8, message: saying("key_name") },
  ]);
});

test("count and for_each give one resource each, and none is a note", async () => {
  const files = {
    "a.tf": fleetTf("count = 2\ntags = { n = count.index }"),
    "b.tf": instanceTf('for_each = toset(["x y"])\nkey_name = each.value'),
    "c.tf": instanceTf("count = 0").replace("box", "off"),
  };
  const { resources, notes } = await convert(files);
  expect(resources).toMatchObject([
    { name: "web-0", spec: { tags: { n: "0" } } },
    { name: "web-1", spec: { tags: { n: "1" } } },
    { name: "box-x-y", kind: "instance", spec: { key_name: "x y" } },
  ]);
  expect(said(notes)).toContain("Skipped aws_spot_instance_request.off");
});

test.each([
  ['file("${path.module}/s.sh")', { user_data: "echo ${who}\r\n" }],
  ['filebase64("s.sh")', { user_data: "echo ${who}\r\n" }],
  ['base64encode(templatefile("s.sh", { who = "me" }))', { user_data: "echo me\r\n" }],
  ["data.template_file.s.rendered", { user_data: "echo you\r\n" }],
  ['filebase64("s.gz")', { user_data_base64: "H4sIAP8=" }],
])("user data from %s keeps its exact bytes", async (expression, want) => {
  const data = 'data "template_file" "s" {\n template = "${file("s.sh")}"\n vars { who = "you" }\n}';
  const files = {
    "main.tf": fleetTf("", `user_data = ${expression}`) + data,
    "s.sh": "echo ${who}\r\n",
    "s.gz": Buffer.from("H4sIAP8=", "base64"),
  };
  expect(onlySpec(await convert(files)).launch_specification).toMatchObject([want]);
});

test("a fault in a template names the template's line and not its text", async () => {
  const { problems } = await convert({
    "main.tf": fleetTf("", 'user_data = templatefile("s.sh", {})'),
    "s.sh": "secret\nsecret ${who}",
  });
  expect(problems).toMatchObject([{ file: "s.sh", line: 2 }]);
  expect(said(problems)).not.toContain("secret");
});

test("default tags come from the resource's own provider, and its tags win", async () => {
  const provider = (alias: string, tags: string) => `provider "aws" {\n${alias}\ndefault_tags { tags = ${tags} }\n}\n`;
  const files = {
    "main.tf": fleetTf('provider = aws.west\ntags = { b = "own", c = "" }'),
    "p.tf": provider("", "{ z = 1 }") + provider('alias = "west"', '{ a = "west", b = "west" }'),
  };
  expect(onlySpec(await convert(files)).tags).toEqual({ a: "west", b: "own", c: "" });
});

test("ignore_changes, prevent_destroy and timeouts carry over, and what cannot is noted", async () => {
  const body =
    'lifecycle {\nignore_changes = [target_capacity, valid_until, tags["x"]]\nprevent_destroy = true\n}\ntimeouts { create = "30m" }\nprovisioner "local-exec" { command = self.id }';
  const result = await convert({ "main.tf": fleetTf(body) });
  expect(onlySpec(result)).toMatchObject({
    ignore_changes: ["target_capacity"],
    timeouts: { create: "30m" },
    prevent_destroy: true,
  });
  for (const word of ["valid_until", "tags.x", "Provisioners"]) expect(said(result.notes)).toContain(word);
});

test("an override file changes the resource it names", async () => {
  const files = {
    "main.tf": fleetTf(),
    "a_override.tf": 'resource "aws_spot_fleet_request" "web" { target_capacity = 9 }',
  };
  expect(onlySpec(await convert(files))).toMatchObject({ target_capacity: 9, launch_specification: [LAUNCH] });
});

test("a resource declared twice is a problem", async () => {
  expect(await convert({ "a.tf": fleetTf(), "b.tf": fleetTf() })).toMatchObject({
    resources: [],
    problems: [{ file: "b.tf", message: saying("a.tf:1") }],
  });
});

test("a module call is answered with how to convert a plan", async () => {
  const { problems, notes } = await convert({ "a.tf": 'module "m" { source = "./m" }' });
  expect(said(notes)).toMatch(/module.m was not read.*terraform show -json/);
  expect(said(problems)).toContain("may be in a module");
});

test("Terraform 0.11 syntax is read", async () => {
  const variables =
    'variable "groups" {\n type = "list"\n default = ["sg-0aaaaaaa"]\n}\nvariable keys {\n type = "map"\n default {\n  "eu-west-1" = "ops",\n }\n}\n';
  const launch =
    'vpc_security_group_ids = ["${concat(var.groups, list("sg-0bbbbbbb"))}"]\nkey_name = "${lookup(var.keys, "eu-west-1")}"\ntags = "${map("a", "1")}"';
  const spec = onlySpec(
    await convert({
      "main.tf":
        variables +
        fleetTf(
          'tags {\n "k8s.io/x" = "${count.index}"\n}\nlifecycle { ignore_changes = ["target_capacity"] }',
          launch,
        ),
    }),
  );
  expect(spec).toMatchObject({
    tags: { "k8s.io/x": "0" },
    ignore_changes: ["target_capacity"],
    launch_specification: [
      { vpc_security_group_ids: ["sg-0aaaaaaa", "sg-0bbbbbbb"], key_name: "ops", tags: { a: "1" } },
    ],
  });
});

test(".tf.json gives the same spec as .tf", async () => {
  const web = {
    "//": "a comment",
    iam_fleet_role: ROLE,
    target_capacity: "${local.two}",
    tags: { a: "b" },
    lifecycle: { ignore_changes: ["tags"] },
    dynamic: {
      launch_specification: {
        for_each: "${var.types}",
        content: { ami: AMI, instance_type: "${launch_specification.value}" },
      },
    },
  };
  const json = {
    variable: { types: { type: "set(string)", default: ["m5.large"] } },
    locals: { two: 2 },
    resource: { aws_spot_fleet_request: { web } },
  };
  const native = fleetTf('tags = { a = "b" }\nlifecycle { ignore_changes = [tags] }');
  expect(onlySpec(await convert({ "main.tf.json": json }))).toEqual(onlySpec(await convert({ "main.tf": native })));
});

test("a priority of 0 stays unsent, as in Terraform, with a note", async () => {
  const config =
    'launch_template_config {\nlaunch_template_specification {\nname = "web"\nversion = "$Latest"\n}\noverrides {\ninstance_type = "m5.large"\npriority = 0\n}\n}';
  const result = await convert({ "main.tf": fleetTf(config).replace(/launch_specification \{[^}]*\}/, "") });
  expect(onlySpec(result).launch_template_config[0].overrides).toEqual([{ instance_type: "m5.large" }]);
  expect(said(result.notes)).toContain("priority 0");
});

test("an instance keeps what a spec can say, and the rest is a problem", async () => {
  const spec = onlySpec(
    await convert({
      "a.tf": instanceTf('spot_type = "one-time"\nsource_dest_check = true\nsecurity_groups = ["sg-0aaaaaaa"]'),
    }),
  );
  expect(spec).toEqual({ ...LAUNCH, spot_type: "one-time", vpc_security_group_ids: ["sg-0aaaaaaa"] });
  expect((await convert({ "a.tf": instanceTf('private_ip = "10.0.0.9"') })).problems).toMatchObject([
    { line: 4, path: "private_ip" },
  ]);
});

test("an instance keeps the settings that Terraform never applied, with a note", async () => {
  const result = await convert({
    "a.tf": instanceTf('source_dest_check = false\nmetadata_options { http_tokens = "required" }'),
  });
  expect(onlySpec(result)).toEqual({
    ...LAUNCH,
    source_dest_check: false,
    metadata_options: { http_tokens: "required" },
  });
  expect(result.notes).toMatchObject([5, 4].map((line) => ({ line, message: saying("never applies") })));
});

test.each([
  ['a = "open\n', 1, "string is never closed"],
  ["\na = <<EOT\nx\n", 2, "heredoc is never closed"],
  ["\n\nlocals {\n a = 1\n", 3, "block is never closed"],
  ["locals {\n a = [1 2]\n}", 2, 'expected "]"'],
])("the syntax error in %j has its line", async (text, line, message) => {
  expect((await convert({ "a.tf": text })).problems).toMatchObject([{ line, message: saying(message) }]);
});
