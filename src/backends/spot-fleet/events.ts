import type { Backend, PromptReader } from "../../model/backend.ts";

const readPrompt: PromptReader = (detail, [arn]) => {
  // The fleet's id is only in its ARN.
  const id = /sfr-[\w-]{1,64}$/.exec(String(arn))?.[0];
  const subType = String(detail["sub-type"]);
  if (!id) return undefined;
  if (/^(cancelled|expired)/.test(subType)) return { id, about: "end" };
  return { id, about: subType === "modify_succeeded" ? "settings" : "instances" };
};

export const FLEET_EVENTS: Backend["events"] = {
  "aws.ec2spotfleet/EC2 Spot Fleet State Change": readPrompt,
  "aws.ec2spotfleet/EC2 Spot Fleet Instance Change": readPrompt,
  "aws.ec2spotfleet/EC2 Spot Fleet Error": readPrompt,
};
