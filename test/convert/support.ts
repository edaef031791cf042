import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { expect } from "vitest";
import { type Conversion, convertFiles } from "../../src/convert/index.ts";
import { parseSpec } from "../../src/spec/index.ts";

export const ROLE = "arn:aws:iam::111122223333:role/fleet";
export const AMI = "ami-0123456789abcdef0";
export const LAUNCH = { ami: AMI, instance_type: "m5.large" };

export const fixture = (name: string) => join(import.meta.dirname, "fixtures", name);

interface Options {
  vars?: Record<string, string>;
  name?: string;
  paths?: string[];
  varFiles?: string[];
}

/** Converts `paths` (by default the directory) of a scratch directory. Objects are written as indented JSON. */
export async function convert(
  files: Record<string, string | Buffer | object>,
  { vars = {}, name, paths = ["."], varFiles = [] }: Options = {},
): Promise<Conversion> {
  const directory = mkdtempSync(join(tmpdir(), "convert-"));
  try {
    for (const [file, content] of Object.entries(files)) {
      mkdirSync(dirname(join(directory, file)), { recursive: true });
      const raw = typeof content === "string" || Buffer.isBuffer(content);
      writeFileSync(join(directory, file), raw ? content : JSON.stringify(content, null, 2));
    }
    const result = await convertFiles(
      paths.map((path) => join(directory, path)),
      { vars, name, varFiles: varFiles.map((file) => join(directory, file)) },
    );
    for (const { kind, spec } of result.resources) expect(parseSpec(kind, spec)).toMatchObject({ ok: true });
    return JSON.parse(JSON.stringify(result).replaceAll(`${directory}/`, ""));
  } finally {
    rmSync(directory, { recursive: true });
  }
}

export function onlySpec(result: Conversion) {
  expect(result.problems).toEqual([]);
  expect(result.resources).toHaveLength(1);
  return result.resources[0]?.spec;
}

export const said = (items: { message: string }[]) => items.map(({ message }) => message).join("\n");
export const saying = (text: string) => expect.stringContaining(text);

/** `body` starts on line 4. */
export const fleetTf = (body = "", launch = "") => `resource "aws_spot_fleet_request" "web" {
  iam_fleet_role  = "${ROLE}"
  target_capacity = 2
  ${body}
  launch_specification {
    ami           = "${AMI}"
    instance_type = "m5.large"
    ${launch}
  }
}
`;

/** A template with one fleet, `Web`. */
export const templateOf = (config: object, rest: object = {}, resource: object = {}) => ({
  ...rest,
  Resources: { Web: { Type: "AWS::EC2::SpotFleet", Properties: { SpotFleetRequestConfigData: config }, ...resource } },
});

export const request = (fields: object = {}, launch: object = {}) => ({
  IamFleetRole: ROLE,
  TargetCapacity: 2,
  LaunchSpecifications: [{ ImageId: AMI, InstanceType: "m5.large", ...launch }],
  ...fields,
});
