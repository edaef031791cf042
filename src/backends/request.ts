// A request is stored as JSON before it is sent: `UserData` then holds a script's hash, and dates are text.
import { answerTo } from "../aws/errors.ts";
import type { Answer } from "../model/backend.ts";
import type { RootDevices, UserData } from "../spec/index.ts";
import type { Ec2Context } from "../spec/table.ts";

export function forStoring(rootDevices: RootDevices): Ec2Context {
  return { rootDevices, userData: (hash) => hash };
}

/** Sends a stored request with its scripts and dates put back. `send` answers the new id. */
export async function sendStored<Request>(
  stored: unknown,
  userData: UserData,
  send: (request: Request) => Promise<string | undefined>,
): Promise<Answer<string>> {
  const request: Request = JSON.parse(JSON.stringify(stored), (key, value: string) => {
    if (key === "UserData") return userData[value];
    return key === "ValidFrom" || key === "ValidUntil" ? new Date(value) : value;
  });
  const answer = await answerTo(send(request), Object.values(userData));
  if (answer.is !== "done") return answer;
  if (answer.value) return { is: "done", value: answer.value };
  return { is: "unknown", cause: { reason: "NoId", message: "EC2 answered the request without an id." } };
}
