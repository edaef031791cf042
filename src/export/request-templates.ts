// The launch templates that spotkeeper made for a fleet, as the resources that import them.
import { groupBy } from "../lib/collections.ts";
import { templateConfigsOf } from "../spec/index.ts";
import { attributeOf, Block, type Declaration, labeller } from "./hcl.ts";
import { templateBody } from "./launch-template.ts";
import type { Rendered, Source } from "./source.ts";

interface Templates extends Rendered {
  /** The `launch_template_specification` for each of them, by the index of its config. */
  references: ReadonlyMap<number, Block>;
}

export function requestTemplates(source: Source, label: string): Templates {
  const unique = labeller();
  const configs = templateConfigsOf(source.spec);
  const [declarations, notes]: [Declaration[], string[]] = [[], []];
  const references = new Map<number, Block>();
  for (const [id, uses] of groupBy(source.templates, (one) => one.id)) {
    // Terraform manages only a template's newest version, and leaves the others be.
    const { config, name, description, version, latest_version } = uses.reduce((one, other) =>
      other.version > one.version ? other : one,
    );
    const template = configs[config]?.launch_template;
    if (!template) throw new Error(`The API did not send what is in the launch template ${id}.`);
    const body = { name, description, ...templateBody(source, template) };
    const declaration = { type: "aws_launch_template", label: unique(label), importId: id, body };
    declarations.push(declaration);
    const latest = attributeOf(declaration, "latest_version").source;
    const why = `With a number here, no edit of the template reaches the fleet. With ${latest}, each one replaces it.`;
    for (const use of uses)
      references.set(
        use.config,
        new Block({ id: attributeOf(declaration, "id"), version: String(use.version) }, [why]),
      );
    if (version !== latest_version)
      notes.push(
        `The fleet launches version ${version} of ${id}, and the newest is ${latest_version}. So the first apply adds a copy of version ${version}, which leaves the fleet as it is.`,
      );
  }
  return { declarations, references, notes, losses: [] };
}
