// A spec's pools in one shape, whether they are written out or come from launch templates.
import type { Template } from "../../aws/lookups.ts";
import type { InstanceRequirements } from "../../spec/attributes/requirements.ts";
import {
  type LaunchSpecification,
  launchesOf,
  type OwnedTemplate,
  type Spec,
  templateConfigsOf,
} from "../../spec/index.ts";
import { templateKey } from "./account.ts";
import type { Found } from "./lookup.ts";

export interface Launch extends Partial<LaunchSpecification> {
  instance_requirements?: InstanceRequirements;
  priority?: number;
  /** Present if the launch comes from a template that could be read. */
  template?: Template;
}

export function launchesWith(spec: Spec, templates: Found<Template>): Launch[] {
  const fromTemplates = templateConfigsOf(spec).flatMap((config) => {
    const { launch_template_specification: reference, launch_template: owned, overrides } = config;
    if (owned) return (overrides ?? [{}]).map((override) => ownedLaunch(owned, override));
    const template = (reference && templates.get(templateKey(reference))) ?? undefined;
    return (overrides ?? [{}]).map(
      (override): Launch => ({
        ...override,
        template,
        // A template may name an SSM parameter instead, which only EC2 resolves.
        ami: template?.ami?.startsWith("ami-") ? template.ami : undefined,
        key_name: template?.keyName,
        vpc_security_group_ids: template?.groups,
        subnet_id: override.subnet_id ?? template?.subnet,
        instance_type: override.instance_type ?? (override.instance_requirements ? undefined : template?.instanceType),
      }),
    );
  });
  return [...launchesOf(spec), ...fromTemplates];
}

function ownedLaunch(template: OwnedTemplate, override: Launch): Launch {
  const { network_interfaces: interfaces = [], vpc_security_group_ids: shared = [] } = template;
  const groups = interfaces.length > 0 ? interfaces.flatMap((one) => one.security_groups ?? shared) : shared;
  const primary = interfaces.find((one) => one.device_index === 0 && !one.network_card_index);
  return {
    ...template,
    ...override,
    subnet_id: override.subnet_id ?? primary?.subnet_id,
    vpc_security_group_ids: groups,
  };
}
