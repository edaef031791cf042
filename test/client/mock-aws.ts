import { once } from "node:events";
import { createServer } from "node:http";
import { type AddressInfo, connect } from "node:net";
import { join } from "node:path";
import { onTestFinished, vi } from "vitest";
import { workspace } from "../files/workspace.ts";
import { mockServer, type Scripted } from "./mock-server.ts";

export const ACCOUNT = "111122223333";
export const DEVICE = `arn:aws:iam::${ACCOUNT}:mfa/ops`;

type Input = Record<string, string>;
export type Answers = Record<string, (input: Input) => Scripted>;

export const xml = (action: string, result: string): Scripted => ({
  body: `<${action}Response><${action}Result>${result}</${action}Result></${action}Response>`,
});
export const xmlError = (code: string, message = code): Scripted => ({
  status: 400,
  body: `<ErrorResponse><Error><Code>${code}</Code><Message>${message}</Message></Error></ErrorResponse>`,
});
export const jsonError = (code: string): Scripted => ({ status: 400, body: { __type: code, message: code } });

/** One loopback server for every service. It starts as a sound account with no stack. */
export async function mockAws(given: Answers = {}) {
  const answers: Answers = {
    GetCallerIdentity: () =>
      xml("GetCallerIdentity", `<Account>${ACCOUNT}</Account><Arn>arn:aws:iam::${ACCOUNT}:user/ops</Arn>`),
    AssumeRole: ({ TokenCode }) =>
      TokenCode === "123456"
        ? xml(
            "AssumeRole",
            "<Credentials><AccessKeyId>assumed</AccessKeyId><SecretAccessKey>local</SecretAccessKey><SessionToken>token</SessionToken><Expiration>2999-01-01T00:00:00Z</Expiration></Credentials>",
          )
        : xmlError("AccessDenied", "MultiFactorAuthentication failed"),
    DescribeStacks: () => xmlError("ValidationError", "Stack with id spotkeeper does not exist"),
    DescribeTable: () => jsonError("ResourceNotFoundException"),
    GetRole: () => xml("GetRole", "<Role></Role>"),
    GetEbsDefaultKmsKeyId: () => ({ body: "<Response><kmsKeyId>alias/aws/ebs</kmsKeyId></Response>" }),
    "account-settings": () => ({ body: { AccountLimit: { ConcurrentExecutions: 1000 } } }),
    ...given,
  };
  const calls: { action: string; input: Input; key: string | undefined }[] = [];
  const { url } = await mockServer(({ url, headers, body }) => {
    const target = headers["x-amz-target"];
    const input: Input = target ? JSON.parse(body) : Object.fromEntries(new URLSearchParams(body));
    const action = input.Action ?? `${target ?? url}`.split(/[./]/).findLast(Boolean) ?? "";
    const key = /Credential=([^/]+)/.exec(headers.authorization ?? "")?.[1];
    calls.push({ action, input, key });
    return answers[action]?.(input) ?? xmlError("AccessDenied");
  });
  vi.stubEnv("AWS_ENDPOINT_URL", url);
  return { url, calls, sent: (name: string) => calls.filter(({ action }) => action === name) };
}

/** The profiles `default`, `other` and `live` have keys of those names, and `mfa` assumes a role with a code. */
export function useProfiles() {
  const keys = (name: string) => `aws_access_key_id = ${name}\naws_secret_access_key = local\n`;
  const config = `[default]\n${keys("default")}[profile live]\n${keys("live")}[profile other]\nregion = eu-west-2\n${keys("other")}
[profile mfa]\nrole_arn = arn:aws:iam::${ACCOUNT}:role/admin\nsource_profile = default\nmfa_serial = ${DEVICE}\n`;
  vi.stubEnv("AWS_CONFIG_FILE", join(workspace({ config }), "config"));
  vi.stubEnv("AWS_ACCESS_KEY_ID", undefined);
  vi.stubEnv("AWS_SECRET_ACCESS_KEY", undefined);
}

/** Whatever host is asked for, it connects to `upstream` on loopback. Without one, it asks for a login. */
export async function mockProxy(upstream?: string) {
  const tunnels: string[] = [];
  const server = createServer().on("connect", (request, socket) => {
    tunnels.push(request.url ?? "");
    if (!upstream) return void socket.end("HTTP/1.1 407 Login\r\ncontent-length: 0\r\n\r\n");
    const onward = connect(Number(new URL(upstream).port), "127.0.0.1");
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    socket.on("error", () => onward.destroy()).pipe(onward);
    onward.on("error", () => socket.destroy()).pipe(socket);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, tunnels };
}
