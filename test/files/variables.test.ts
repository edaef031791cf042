// biome-ignore-all lint/suspicious/noTemplateCurlyInString: references to variables are what is tested
import { join } from "node:path";
import { Readable } from "node:stream";
import { expect, test } from "vitest";
import { formatFault } from "../../src/files/fault.ts";
import { loadSpecFiles } from "../../src/files/load.ts";
import { fleetYaml, workspace } from "./workspace.ts";

interface Given {
  vars?: Record<string, string>;
  /** The content of each var file. */
  files?: (string | Uint8Array)[];
}

async function load(text: string, { vars, files = [] }: Given = {}) {
  const named = files.map((content, index) => [`${index}.yaml`, content] as const);
  const directory = workspace({ "web.yaml": text, "boot-prod.sh": "#!/bin/sh ${var.x}", ...Object.fromEntries(named) });
  const varFiles = named.map(([name]) => join(directory, name));
  const loaded = await loadSpecFiles([join(directory, "web.yaml")], Readable.from([]), { vars, varFiles });
  const short = (message: string) => message.replaceAll(`${directory}/`, "");
  const [first] = loaded.documents;
  return { ...first, faults: loaded.faults.map(formatFault).map(short), warnings: loaded.warnings.map(short) };
}

/** `variables` is on line 1, and `more` starts on line 9. */
const declaring = (variables: string, parts: Parameters<typeof fleetYaml>[0] = {}) =>
  `variables: ${variables}\n${fleetYaml(parts)}`;
const tagged = (value: string, variables = "{x: {}}") => declaring(variables, { more: `  tags:\n    t: ${value}\n` });
const output = (value: unknown, sensitive = false) => ({ sensitive, type: "dynamic", value });

test("a lone reference keeps its value's type, and one in a text becomes text", async () => {
  const variables = "{env: {default: dev}, n: {default: 3}, nets: {default: [subnet-a]}, tags: {default: {a.b: c}}}";
  const more = "      subnet_id: ${var.nets}\n  tags: ${ var.tags }\n";
  expect(
    await load(declaring(variables, { name: "web-${var.env}${var.n}", capacity: "${var.n}", more })),
  ).toMatchObject({
    faults: [],
    name: "web-dev3",
    spec: { target_capacity: 3, tags: { "a.b": "c" }, launch_specification: [{ subnet_id: ["subnet-a"] }] },
  });
});

test.each<[string, Given, string]>([
  ["the default", {}, "default"],
  ["a file over the default", { files: ["x: one"] }, "one"],
  ["the later file", { files: ["x: one", '{"x": "two"}'] }, "two"],
  ["the last --var over any file", { vars: { x: "flag" }, files: ["x: one"] }, "flag"],
  ["an empty value over the default", { vars: { x: "" } }, ""],
  ["the default, when a file has only comments", { files: ["# nothing differs\n"] }, "default"],
  ["a Terraform output", { files: [JSON.stringify({ x: output("out"), other: output([1]) })] }, "out"],
  ["a number as it is written", { files: ["x: 1.10"] }, "1.10"],
  ["a file from PowerShell", { files: [Buffer.from("\ufeffx: é\r\n", "utf16le")] }, "é"],
])("it takes %s", async (_what, given, t) => {
  expect(await load(tagged("${var.x}", "{x: {default: default}}"), given)).toMatchObject({
    faults: [],
    spec: { tags: { t } },
  });
});

test.each(["a\n  target_capacity: 99", "{a: b}", "[1, 2]", "*web", "null", "# no", "${var.x}", "$& $1", "007"])(
  "the value %j stays a value",
  async (x) => {
    const { faults, spec } = await load(tagged("${var.x}\n    u: <${var.x}>"), { vars: { x } });
    expect([faults, spec?.target_capacity, spec?.tags]).toEqual([[], 2, { t: x, u: `<${x}>` }]);
  },
);

test.each([
  ["$${var.x}", "${var.x}"],
  ["$${var.x}-${var.x}", "${var.x}-1"],
  ["${aws:username} $x $$ ${envvar.x}", "${aws:username} $x $$ ${envvar.x}"],
])("%s gives %s", async (written, t) => {
  expect(await load(tagged(written), { vars: { x: "1" } })).toMatchObject({ faults: [], spec: { tags: { t } } });
});

test("a document that declares no variables is left as it is, beside one that does", async () => {
  const plain = fleetYaml({ name: "plain", more: "  tags:\n    t: ${var.x} $${var.x}\n" });
  const { faults, spec } = await load(`${plain}---\n${tagged("${var.x}")}`, { vars: { x: "1" } });
  expect([faults, spec?.tags]).toEqual([[], { t: "${var.x} $${var.x}" }]);
});

test("user data is left alone, with a warning, but its file's name and a tag of that name are not", async () => {
  const more = `      user_data: echo \${var.x} \${var.other} $\${HOME}
    - {ami: ami-2, instance_type: m5.large, user_data_file: "boot-\${var.x}.sh"}
  tags: {user_data: "\${var.x}", "cluster/\${var.x}": owned}\n`;
  expect(await load(declaring("{x: {default: prod}}", { more }))).toMatchObject({
    faults: [],
    warnings: [expect.stringMatching(/^web.yaml:9: .*\$\{var.x\} is not replaced$/)],
    spec: {
      tags: { user_data: "prod", "cluster/prod": "owned" },
      launch_specification: [
        { user_data: "echo ${var.x} ${var.other} $${HOME}" },
        { user_data_base64: btoa("#!/bin/sh ${var.x}") },
      ],
    },
  });
});

test("in a template of our own too, user data is left alone and the rest is filled in", async () => {
  const text = `name: web
variables: {x: {default: prod}}
spec:
  iam_fleet_role: arn:aws:iam::111122223333:role/fleet
  target_capacity: 1
  launch_template_config:
    - launch_template:
        ami: resolve:ssm:/images/\${var.x}
        instance_type: m5.large
        user_data: echo \${var.x} \${var.other}
    - launch_template: {ami: ami-2, instance_type: c5.large, user_data_file: "boot-\${var.x}.sh"}
`;
  expect(await load(text)).toMatchObject({
    faults: [],
    warnings: [expect.stringMatching(/^web.yaml:10: .*is not replaced$/)],
    spec: {
      launch_template_config: [
        { launch_template: { ami: "resolve:ssm:/images/prod", user_data: "echo ${var.x} ${var.other}" } },
        { launch_template: { user_data_base64: btoa("#!/bin/sh ${var.x}") } },
      ],
    },
  });
});

const x = { vars: { x: "1" } };
const lacking = (name: string) => declaring("{x: }", { name, capacity: "${var.x}", ami: "${var.x}" });

test.each<[string, string, Given?]>([
  ["web.yaml:1: variables.x: has no value; pass --var x=", `${lacking("a-${var.x}")}---\n${lacking("b")}`],
  ["web.yaml:10: spec.tags.t: var.env is not declared; add it", tagged("${var.env}\n    u: ${var.env}"), x],
  [
    "web.yaml:10: spec.tags.t: var.siez is not declared; did you mean size?",
    tagged("${var.siez}", "{size: {default: 1}}"),
  ],
  ["web.yaml:10: spec.tags.t: var.constructor is not declared", tagged("${var.constructor}", "{}")],
  [
    "--var: sise: no document declares this variable; did you mean size?",
    declaring("{size: {default: 1}}"),
    { vars: { sise: "2" } },
  ],
  ["0.yaml:2: y: no document declares", tagged("${var.x}"), { files: ["x: 1\ny: 2"] }],
  ["web.yaml:10: spec.tags.t: a reference is just", tagged("${var.x + 1}"), x],
  ["web.yaml:10: spec.tags.t: a reference is just", tagged("${upper(var.x)}"), x],
  ["web.yaml:10: spec.tags.t: a reference is just", tagged("${var.x[0]}"), x],
  ["web.yaml:10: spec.tags.t: a reference is just", tagged("${var.x"), x],
  ["web.yaml:10: spec.tags.t: var.x is a list, which cannot be part", tagged("a-${var.x}"), { files: ["x: [1]"] }],
  [
    'web.yaml:10: spec.tags.t: var.x is null, which cannot be part of a text; give it a value, or "" (var.x, from 0.yaml:1)',
    tagged("a-${var.x}\n    u: b-${var.x}"),
    { files: ["x:"] },
  ],
  ["web.yaml:9: spec.tags: two tags have the key t", tagged("a\n    ${var.x}: b"), { vars: { x: "t" } }],
  ["web.yaml:10: this is not valid YAML or JSON: inside [ ] or { }", tagged("[${var.x}]"), x],
  [
    "web.yaml:9: this is not valid YAML or JSON: inside [ ] or { }",
    declaring("{x: }", { more: "  tags: {a: b-${var.x}}" }),
    x,
  ],
  ["web.yaml:1: variables: must be a block", declaring("[x]")],
  ["web.yaml:1: variables.x: must be a block: `{default: VALUE}`", declaring("{x: 1}")],
  ["web.yaml:1: variables.x: has defualt", declaring("{x: {defualt: 1}}")],
  ["web.yaml:1: variables.a.b: a variable's name", declaring("{a.b: {}}")],
  ["web.yaml:1: variables.x: a default cannot refer", declaring('{x: {default: "${var.y}"}}')],
  [
    "web.yaml:5: spec.target_capacity: must be a whole number from 0 to 10000 (var.x, from 0.yaml:2)",
    declaring("{x: }", { capacity: "${var.x}" }),
    { files: ["\nx: many"] },
  ],
  ["0.yaml: it is empty", lacking("a"), { files: [""] }],
  ["0.yaml:1: `NAME = value` is not read here", lacking("a"), { files: ['x = "1"\n'] }],
  ["0.yaml:1: a var file is one block", lacking("a"), { files: ["- x"] }],
  ["0.yaml:3: a second document", lacking("a"), { files: ["x: 1\n---\nx: 2"] }],
  ["0.yaml:2: x: is also set on line 1", lacking("a"), { files: ["x: 1\nx: 2"] }],
  [
    "web.yaml:10: with its variables filled in it passes the limit",
    tagged("${var.x}".repeat(200)),
    { vars: { x: "x".repeat(100_000) } },
  ],
  [
    "web.yaml:1: account: must be an account id of 12 digits; if it lost a leading 0",
    `account: 12345678901\n${fleetYaml()}`,
  ],
  ["web.yaml:1: account: var.x is empty", `account: \${var.x}\n${declaring("{x: }")}`, { vars: { x: "" } }],
  ["web.yaml:1: region: must be a region", `region: us-east-1a\n${fleetYaml()}`],
  ["web.yaml:1: region: must be a region", `region:\n${fleetYaml()}`],
])("one problem: %s", async (start, text, given) => {
  const { faults } = await load(text, given);
  expect(faults.map((fault) => fault.slice(0, start.length))).toEqual([start]);
});

test.each(["012345678901", '"012345678901"', "0123-4567-8901", "${var.x}"])(
  "the account %s keeps its 0",
  async (id) => {
    const { guards } = await load(`account: ${id}\n${declaring("{x: }")}`, { files: ["x: 012345678901"] });
    expect(guards).toEqual([{ key: "account", value: "012345678901", line: 1 }]);
  },
);

test("Terraform's outputs are known without their types", async () => {
  const files = [JSON.stringify({ x: { sensitive: false, value: "prod" }, other: output(1) })];
  expect(await load(tagged("${var.x}"), { files })).toMatchObject({ faults: [], spec: { tags: { t: "prod" } } });
});

test("nothing of an unused Terraform output is printed, whatever goes wrong", async () => {
  const outputs = {
    user_data: output("SECRET", true),
    db: output({ "SECRET key": "SECRET" }, true),
    x: output("many"),
  };
  const whole = JSON.stringify(outputs, null, 2);
  const doubled = whole.replace('"SECRET key": "SECRET"', "$&, $&");
  for (const file of [whole, doubled, whole.slice(0, whole.lastIndexOf("SECRET") + 6)]) {
    const { faults } = await load(declaring("{x: }", { capacity: "${var.x}" }), { files: [file] });
    expect(faults).toEqual([expect.not.stringContaining("SECRET")]);
  }
});

test("var files in a directory are not taken for spec files, and one may come from stdin", async () => {
  const directory = workspace({
    "web.yaml": tagged("${var.x}"),
    "named.yaml": "x: 1",
    "prod.vars.json": "{}",
    "vars/dev.vars.yaml": "x: 2",
  });
  const varFiles = [join(directory, "named.yaml"), "-"];
  expect(await loadSpecFiles([directory], Readable.from(["x: piped"]), { varFiles })).toMatchObject({
    faults: [],
    warnings: [],
    documents: [{ spec: { tags: { t: "piped" } } }],
  });
  expect((await loadSpecFiles(["-"], Readable.from([]), { varFiles })).faults).toMatchObject([{ file: "<stdin>" }]);
});

const inSubnets = (variables: string) => declaring(variables, { more: "      subnet_id: ${var.x}\n" });

test.each<Given>([{ vars: { x: "" } }, { vars: { x: " , " } }, { files: ["x: []"] }, { files: ["x:"] }])(
  "an empty value drops a field only if the default is empty too: %j",
  async (given) => {
    for (const variables of ["{x: {}}", "{x: {default: subnet-a}}"])
      expect((await load(inSubnets(variables), given)).faults).toEqual([expect.stringContaining("var.x is empty")]);
    expect((await load(inSubnets("{x: {default: []}}"), given)).faults.join()).not.toContain("var.x is empty");
  },
);

test.each([
  ["rollout", "{}"],
  ["rollout", "[{}]"],
  ["tags", "{}"],
])("%s is not dropped by a variable that holds %s, unless its default is empty", async (field, value) => {
  const faultsWith = async (variables: string) =>
    (await load(declaring(variables, { more: `  ${field}: \${var.x}\n` }), { files: [`x: ${value}`] })).faults;
  expect(await faultsWith("{x: {}}")).toEqual([expect.stringContaining("var.x is empty")]);
  expect(await faultsWith("{x: {default: {}}}")).toEqual([]);
});

test("a reference in a document that declares no variables gets a warning", async () => {
  const { faults, warnings } = await load(fleetYaml({ more: "  tags:\n    t: ${var.x}\n" }));
  expect([faults, warnings]).toEqual([[], [expect.stringContaining("${var.x} stays as text")]]);
});
