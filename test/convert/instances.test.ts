import { expect, test } from "vitest";
import { AMI, convert, LAUNCH, onlySpec, said, saying } from "./support.ts";

/** `body` starts on line 4. */
const instanceTf = (body: string, name = "box") =>
  `resource "aws_instance" "${name}" {\n  ami = "${AMI}"\n  instance_type = "m5.large"\n  ${body}\n}\n`;
const market = (options: string) => `instance_market_options {\nmarket_type = "spot"\nspot_options {\n${options}\n}\n}`;
const STOPPING = { spot_price: "0.05", instance_interruption_behavior: "stop" };

test.each<[string, object]>([
  ["instance_market_options {}", { spot_type: "one-time" }],
  [market('max_price = 0.05\nspot_instance_type = "persistent"\ninstance_interruption_behavior = "stop"'), STOPPING],
  [
    `${market("max_price = null")}\ntenancy = "dedicated"\nlifecycle { prevent_destroy = true }`,
    { spot_type: "one-time", placement_tenancy: "dedicated", prevent_destroy: true },
  ],
])("an aws_instance with %j is a single instance", async (body, want) => {
  const result = await convert({ "a.tf": instanceTf(body) });
  expect([result.resources[0].kind, onlySpec(result)]).toEqual(["instance", { ...LAUNCH, ...want }]);
});

test("an aws_instance that is not Spot is not converted, and asks for no value", async () => {
  const reserved = 'instance_market_options { market_type = "capacity-block" }\nkey_name = var.key';
  const text = instanceTf(market("")) + instanceTf("key_name = var.key", "plain") + instanceTf(reserved, "gpu");
  const result = await convert({ "a.tf": `${text}resource "aws_eip" "a" { instance = aws_instance.box.id }` });
  expect([result.resources.map(({ name }) => name), result.problems]).toEqual([["box"], []]);
  expect(said(result.notes)).toMatch(/Skipped aws_instance.gpu[\s\S]*aws_eip.a refers to aws_instance.box/);
});

test.each([
  [market('max_price = "cheap"'), { line: 7, path: "instance_market_options[0].spot_options[0].max_price" }],
  [`${market("")}\nuser_data_base64 = "PASTE THE SCRIPT"`, { line: 10, path: "user_data_base64" }],
  [`${market("")}\ndisable_api_termination = true`, { message: saying("does not offer this for Spot") }],
  [`${market("")}\ncpu_options { core_count = 1 }`, { message: saying("launch template") }],
])("%j is a problem", async (body, problem) => {
  expect((await convert({ "a.tf": instanceTf(body) })).problems).toMatchObject([problem]);
});

const RUNNING = {
  ...LAUNCH,
  id: "i-0abc",
  spot_instance_request_id: "sir-abcd1234",
  instance_lifecycle: "spot",
  tenancy: "default",
  source_dest_check: false,
  metadata_options: [{ http_tokens: "required", http_put_response_hop_limit: 2, instance_metadata_tags: "" }],
  cpu_options: [{ core_count: 1, threads_per_core: 2, amd_sev_snp: "" }],
  enclave_options: [{ enabled: false }],
  instance_initiated_shutdown_behavior: "stop",
  instance_market_options: [
    {
      market_type: "spot",
      spot_options: [
        {
          max_price: "0.050000",
          spot_instance_type: "persistent",
          instance_interruption_behavior: "stop",
          valid_until: "",
        },
      ],
    },
  ],
};

test("a state gives the Spot instances among its aws_instances, by their requests' ids", async () => {
  const resource = (type: string, name: string, attributes: object) => ({ type, name, instances: [{ attributes }] });
  const resources = [
    resource("aws_instance", "box", RUNNING),
    resource("aws_instance", "plain", { ...LAUNCH, id: "i-0def", instance_market_options: [] }),
    resource("aws_eip", "a", { instance: "i-0abc" }),
  ];
  const result = await convert({ "a.tfstate": { version: 4, resources } });
  expect([result.resources[0].name, onlySpec(result)]).toEqual([
    "box",
    {
      ...LAUNCH,
      ...STOPPING,
      source_dest_check: false,
      metadata_options: { http_tokens: "required", http_put_response_hop_limit: 2 },
    },
  ]);
  expect(said(result.notes)).not.toContain("never applies");
  for (const words of ["import NAME sir-abcd1234", "Left out: cpu_options", "aws_eip.a refers"])
    expect(said(result.notes)).toContain(words);
});

test("a plan gives one whose Spot options EC2 will fill in", async () => {
  const [address, type] = ["module.a.aws_instance.box", "aws_instance"];
  const after = { ...LAUNCH, instance_market_options: [{ market_type: "spot" }] };
  const after_unknown = { id: true, cpu_options: true, instance_market_options: [{ spot_options: true }] };
  const plan = { format_version: "1.2", resource_changes: [{ address, type, change: { after, after_unknown } }] };
  const { resources } = await convert({ "plan.json": plan });
  expect(resources).toMatchObject([{ name: "a-box", spec: { ...LAUNCH, spot_type: "one-time" } }]);
});
