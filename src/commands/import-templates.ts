import type { Ec2 } from "../aws/ec2.ts";
import { describeTemplate, listVersions } from "../aws/templates.ts";
import { distinct } from "../lib/collections.ts";
import type { Observation } from "../model/observation.ts";
import { otherStackIn, ownerNameIn } from "../model/tags.ts";
import type { TemplateRecord } from "../model/templates.ts";
import { templateReferencesOf } from "../spec/index.ts";

/** The versions that the fleet names and that this stack made for the name. Without them, its file would roll it. */
export async function ownTemplatesOf(
  { ec2, stackName }: { ec2: Ec2; stackName: string },
  name: string,
  { spec, tags }: Observation,
): Promise<TemplateRecord[]> {
  const references = ownerNameIn(tags) === name ? templateReferencesOf(spec) : [];
  const read = async (id: string): Promise<TemplateRecord[]> => {
    const template = await describeTemplate(ec2, id);
    if (!template || ownerNameIn(template.tags) !== name || otherStackIn(template.tags, stackName)) return [];
    const versions = ((await listVersions(ec2, template.name)) ?? []).flatMap(({ number, digest }) =>
      digest && references.some((one) => one.id === id && one.version === String(number)) ? { number, digest } : [],
    );
    // EC2 shows them, so they are not new.
    return [{ name: template.name, id, versions, madeAt: 0 }];
  };
  return (await Promise.all(distinct(references.map(({ id }) => id)).map(read))).flat();
}
