import {
  type Instance,
  ModifyInstanceAttributeCommand,
  ModifyInstanceMetadataOptionsCommand,
} from "@aws-sdk/client-ec2";
import type { Ec2 } from "../../aws/ec2.ts";
import { answerTo } from "../../aws/errors.ts";
import type { Answer } from "../../model/backend.ts";
import { type InstanceSettings, toInstanceDescription } from "../../spec/index.ts";

/** Each call is made even if the other is refused. Answers the first that did not go through. */
export async function configureInstance(
  ec2: Ec2,
  InstanceId: string,
  changes: InstanceSettings,
  live: InstanceSettings,
): Promise<Answer> {
  const { MetadataOptions, SourceDestCheck }: Instance = toInstanceDescription(changes);
  // EC2 wants the endpoint stated beside the tokens, and documents a default for tokens that are left out.
  const { MetadataOptions: { HttpEndpoint, HttpTokens } = {} }: Instance = toInstanceDescription(live);
  const calls: Promise<unknown>[] = [];
  if (MetadataOptions)
    calls.push(
      ec2.send(new ModifyInstanceMetadataOptionsCommand({ InstanceId, HttpEndpoint, HttpTokens, ...MetadataOptions })),
    );
  if (SourceDestCheck !== undefined)
    calls.push(
      ec2.send(new ModifyInstanceAttributeCommand({ InstanceId, SourceDestCheck: { Value: SourceDestCheck } })),
    );
  const answers = await Promise.all(calls.map((call) => answerTo(call)));
  return answers.find(({ is }) => is !== "done") ?? { is: "done", value: undefined };
}
