// What the parts of the stage that launches share: its settings, its launch template, and how it waits for EC2.
import {
  type _InstanceType,
  CreateLaunchTemplateCommand,
  DescribeLaunchTemplateVersionsCommand,
} from "@aws-sdk/client-ec2";
import { isUnknownTemplate } from "../aws/errors.ts";
import type { Made } from "./clean-up.ts";
import { TRIAL_TAG, type Trial } from "./trial.ts";

interface Clock {
  now(): number;
  sleep(ms: number, signal: AbortSignal): Promise<void>;
}

export interface LabSettings {
  smallType: string;
  targetGroup?: string;
  /** How long EC2 gets to do something before we conclude that it does not. */
  patienceMs: number;
  /** When EC2 ends the fleets by itself, in case this process is killed. */
  expiresAt: Date;
  clock: Clock;
}

export interface Lab extends LabSettings, Omit<Trial, "client"> {
  role: string;
  ami: string;
  subnet?: string;
  made: Made;
  signal: AbortSignal;
}

/** EC2 launches On-Demand instances only from templates. Answers its id. */
export async function createTemplate(lab: Lab): Promise<string> {
  const { name, ami, smallType } = lab;
  lab.signal.throwIfAborted();
  lab.made.template = true;
  const { LaunchTemplate } = await lab.ec2.send(
    new CreateLaunchTemplateCommand({
      LaunchTemplateName: name,
      ClientToken: name,
      LaunchTemplateData: {
        ImageId: ami,
        InstanceType: smallType as _InstanceType,
        TagSpecifications: [{ ResourceType: "instance", Tags: [{ Key: TRIAL_TAG, Value: name }] }],
      },
    }),
  );
  const id = LaunchTemplate?.LaunchTemplateId;
  if (!id) throw new Error("EC2 created the launch template without an id.");
  // EC2 refuses a fleet whose template is too new for it to see.
  await watch(lab, () => isVisible(lab, id), Boolean);
  return id;
}

async function isVisible({ ec2 }: Lab, LaunchTemplateId: string): Promise<boolean> {
  try {
    await ec2.send(new DescribeLaunchTemplateVersionsCommand({ LaunchTemplateId, Versions: ["1"] }));
    return true;
  } catch (error) {
    if (isUnknownTemplate(error)) return false;
    throw error;
  }
}

/** Reads until the answer is the one awaited or the time is up, and gives the last answer either way. */
export async function watch<T>(
  { clock, signal, patienceMs }: Lab,
  read: () => Promise<T>,
  isAwaited: (answer: T) => boolean,
  limitMs: number = patienceMs,
): Promise<T> {
  const end = clock.now() + limitMs;
  for (;;) {
    signal.throwIfAborted();
    const isLast = clock.now() >= end;
    const answer = await read();
    if (isLast || isAwaited(answer)) return answer;
    await clock.sleep(Math.min(5_000, patienceMs / 5), signal);
  }
}

export function inTime({ patienceMs }: Lab): string {
  return `within ${patienceMs / 1000} s`;
}
