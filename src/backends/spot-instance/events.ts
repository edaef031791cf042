import type { Backend, PromptReader } from "../../model/backend.ts";
import { instanceIdIn } from "../../model/observation.ts";

/** No event names a single request, so it is known by the instance that it last launched. */
const readPrompt: PromptReader = (detail) => {
  const id = instanceIdIn(detail);
  return id ? { id, about: "instances" } : undefined;
};

export const INSTANCE_EVENTS: Backend["events"] = { "aws.ec2/EC2 Instance State-change Notification": readPrompt };
