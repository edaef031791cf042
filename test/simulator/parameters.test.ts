import { expect, test } from "vitest";
import { start } from "./harness.ts";

test("a parameter is put and read in SSM's protocol, and keeps its versions through a reset", async () => {
  const { ssm, control } = await start();
  const read = async (Name: string) => (await ssm.getParameter({ Name })).Parameter;
  await expect(read("/golden")).rejects.toMatchObject({ name: "ParameterNotFound" });
  await ssm.putParameter({ Name: "/golden", Value: "ami-1", Type: "String" });
  const next = { Name: "/golden", Value: "ami-2" };
  await expect(ssm.putParameter(next)).rejects.toMatchObject({ name: "ParameterAlreadyExists" });
  expect(await ssm.putParameter({ ...next, Overwrite: true })).toMatchObject({ Version: 2 });
  control.reset();
  expect([await read("/golden"), await read("/golden:1")]).toMatchObject([
    { Value: "ami-2", Type: "String", Version: 2 },
    { Value: "ami-1", Version: 1 },
  ]);
  await expect(read("/golden:3")).rejects.toMatchObject({ name: "ParameterVersionNotFound" });
});

test("a public parameter has no account, and only the dial moves it", async () => {
  const { ssm, control } = await start();
  const Name = "/aws/service/ami-amazon-linux-latest/al2023-ami-kernel-default-x86_64";
  const put = ssm.putParameter({ Name, Value: "ami-1", Overwrite: true });
  await expect(put).rejects.toMatchObject({ name: "AccessDeniedException" });
  control.setParameter(Name, "ami-2");
  expect((await ssm.getParameter({ Name })).Parameter).toMatchObject({
    Value: "ami-2",
    ARN: `arn:aws:ssm:us-east-1::parameter${Name}`,
  });
});
