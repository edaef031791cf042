// EC2 accepts a template that cannot launch, so these faults would otherwise show only as a fleet in error.
import { isMetadataTagKey } from "../attributes/metadata.ts";
import type { OwnedTemplate } from "../attributes/owned-template.ts";
import type { Override } from "../attributes/templates.ts";
import type { Checker } from "./checker.ts";

export function checkOwnedTemplate(template: OwnedTemplate, pools: readonly Override[], check: Checker): void {
  checkInterfaces(template, pools, check);
  const banned = Object.keys(template.tags ?? {}).find((key) => !isMetadataTagKey(key));
  if (banned !== undefined && template.metadata_options?.instance_metadata_tags === "enabled")
    check.fault(
      template,
      "tags",
      `has the key ${JSON.stringify(banned)}, which EC2 refuses with instance_metadata_tags: use only letters, digits and + - = . , _ : @`,
    );
}

function checkInterfaces(template: OwnedTemplate, pools: readonly Override[], check: Checker): void {
  const { network_interfaces: interfaces } = template;
  if (!interfaces || !check.sound(template, "network_interfaces")) return;
  if (template.associate_public_ip_address)
    check.fault(
      template,
      "associate_public_ip_address",
      "cannot stand beside network_interfaces; move it into the interface",
    );
  const places = interfaces.map(({ network_card_index: card = 0, device_index: device }) => `${card}/${device}`);
  if (!places.includes("0/0"))
    check.fault(template, "network_interfaces", "needs a primary interface: add one with device_index 0");
  for (const [index, each] of interfaces.entries()) {
    if (places.indexOf(places[index] ?? "") < index)
      check.fault(each, "device_index", "is also that of another interface on its card; give each its own");
    if (each.associate_public_ip_address && interfaces.length > 1)
      check.fault(
        each,
        "associate_public_ip_address",
        "cannot be true with several interfaces, which EC2 refuses; remove it",
      );
    if (each.subnet_id && places[index] === "0/0" && pools.some((pool) => pool.subnet_id))
      check.fault(each, "subnet_id", "cannot be used when the pools name subnets too; keep one");
  }
}
