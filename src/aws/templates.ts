// Calls for the launch templates that we own. Each goes by name, which is known before EC2 has given an id.
import {
  CreateLaunchTemplateCommand,
  type CreateLaunchTemplateRequest,
  CreateLaunchTemplateVersionCommand,
  DeleteLaunchTemplateCommand,
  DeleteLaunchTemplateVersionsCommand,
  DescribeLaunchTemplatesCommand,
  DescribeLaunchTemplateVersionsCommand,
  ModifyLaunchTemplateCommand,
  type RequestLaunchTemplateData,
} from "@aws-sdk/client-ec2";
import { chunks } from "../lib/collections.ts";
import type { Tags } from "../model/tags.ts";
import type { ListedVersion } from "../model/templates.ts";
import { type Ec2, readPages, tagMap } from "./ec2.ts";
import { isUnknownTemplate } from "./errors.ts";

// Versions cannot be tagged, so their description tells ours from anyone else's, and what each was made from.
const OURS = /^Made by spotkeeper from (\w+)\.$/;
const VERSIONS_PER_CALL = 200;

export interface NewVersion {
  name: string;
  token: string;
  digest: string;
  data: RequestLaunchTemplateData;
}

export interface MadeVersion {
  id: string;
  number: number;
}

function requestFor({ name, token, digest, data }: NewVersion): CreateLaunchTemplateRequest {
  const VersionDescription = `Made by spotkeeper from ${digest}.`;
  return { LaunchTemplateName: name, ClientToken: token, LaunchTemplateData: data, VersionDescription };
}

function answered(id: string | undefined, number: number | undefined): MadeVersion {
  if (!id || !number) throw new Error("EC2 made a launch template version, and did not say which.");
  return { id, number };
}

/** If an earlier call has made the template, and EC2 no longer knows its token, this makes a version of it. */
export async function createTemplate(ec2: Ec2, version: NewVersion, tags: Tags): Promise<MadeVersion> {
  const Tags = Object.entries(tags).map(([Key, Value]) => ({ Key, Value }));
  try {
    const { LaunchTemplate } = await ec2.send(
      new CreateLaunchTemplateCommand({
        ...requestFor(version),
        TagSpecifications: [{ ResourceType: "launch-template", Tags }],
      }),
    );
    return answered(LaunchTemplate?.LaunchTemplateId, 1);
  } catch (error) {
    if (!(error instanceof Error) || !error.name.endsWith(".AlreadyExistsException")) throw error;
    return createVersion(ec2, version);
  }
}

export async function createVersion(ec2: Ec2, version: NewVersion): Promise<MadeVersion> {
  const { LaunchTemplateVersion: made } = await ec2.send(new CreateLaunchTemplateVersionCommand(requestFor(version)));
  return answered(made?.LaunchTemplateId, made?.VersionNumber);
}

async function unlessUnknown<T>(read: () => Promise<T>): Promise<T | undefined> {
  try {
    return await read();
  } catch (error) {
    if (isUnknownTemplate(error)) return undefined;
    throw error;
  }
}

/** Undefined if EC2 does not know the template. */
export function describeTemplate(ec2: Ec2, id: string): Promise<{ name: string; tags: Tags } | undefined> {
  return unlessUnknown(async () => {
    const [found] = await readPages(
      (NextToken) => ec2.send(new DescribeLaunchTemplatesCommand({ LaunchTemplateIds: [id], NextToken })),
      (answer) => answer.LaunchTemplates ?? [],
    );
    return found && { name: found.LaunchTemplateName ?? "", tags: tagMap(found.Tags) };
  });
}

/** Undefined if EC2 does not know the template. */
export function listVersions(ec2: Ec2, name: string): Promise<ListedVersion[] | undefined> {
  return unlessUnknown(async () => {
    const versions = await readPages(
      (NextToken) =>
        ec2.send(
          new DescribeLaunchTemplateVersionsCommand({
            LaunchTemplateName: name,
            MaxResults: VERSIONS_PER_CALL,
            NextToken,
          }),
        ),
      (answer) => answer.LaunchTemplateVersions ?? [],
    );
    return versions.flatMap(({ VersionNumber: number, VersionDescription = "" }) =>
      number ? { number, digest: OURS.exec(VersionDescription)?.[1] } : [],
    );
  });
}

export interface DescribedVersion {
  name: string;
  number: number;
  description?: string;
  devices: string[];
}

/** Undefined if EC2 does not know the template, or that version of it. */
export function describeVersion(ec2: Ec2, id: string, version: string): Promise<DescribedVersion | undefined> {
  return unlessUnknown(async () => {
    const command = new DescribeLaunchTemplateVersionsCommand({ LaunchTemplateId: id, Versions: [version] });
    const [found] = (await ec2.send(command)).LaunchTemplateVersions ?? [];
    return (
      found && {
        name: found.LaunchTemplateName ?? "",
        number: found.VersionNumber ?? 0,
        description: found.VersionDescription,
        devices: found.LaunchTemplateData?.BlockDeviceMappings?.flatMap(({ DeviceName }) => DeviceName ?? []) ?? [],
      }
    );
  });
}

export async function setDefaultVersion(ec2: Ec2, name: string, number: number): Promise<void> {
  await ec2.send(new ModifyLaunchTemplateCommand({ LaunchTemplateName: name, DefaultVersion: String(number) }));
}

/** EC2 reports each version's failure inside a success. One that is gone already is none. */
export async function deleteVersions(ec2: Ec2, name: string, numbers: readonly number[]): Promise<void> {
  for (const Versions of chunks(numbers.map(String), VERSIONS_PER_CALL)) {
    const answer = await ec2.send(new DeleteLaunchTemplateVersionsCommand({ LaunchTemplateName: name, Versions }));
    const { VersionNumber, ResponseError } =
      answer.UnsuccessfullyDeletedLaunchTemplateVersions?.find(
        (one) => one.ResponseError?.Code !== "launchTemplateVersionDoesNotExist",
      ) ?? {};
    if (ResponseError)
      throw new Error(`EC2 did not delete version ${VersionNumber} of ${name}: ${ResponseError.Message}`);
  }
}

export async function deleteTemplate(ec2: Ec2, name: string): Promise<void> {
  await ec2.send(new DeleteLaunchTemplateCommand({ LaunchTemplateName: name }));
}
