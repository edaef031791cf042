import { EC2Client } from "@aws-sdk/client-ec2";
import { mockClient } from "aws-sdk-client-mock";
import { expect, test } from "vitest";
import { describeTemplate, describeVersion, listVersions } from "../../src/aws/templates.ts";

function refusing(name: string) {
  const client = new EC2Client({});
  mockClient(client).rejects(Object.assign(new Error(name), { name }));
  return client;
}

test.each([describeTemplate, listVersions, describeVersion])(
  "%o takes only an unknown template for none",
  async (read) => {
    expect(await read(refusing("InvalidLaunchTemplateId.NotFound"), "lt-1", "1")).toBeUndefined();
    await expect(read(refusing("UnauthorizedOperation"), "lt-1", "1")).rejects.toThrow("UnauthorizedOperation");
  },
);
