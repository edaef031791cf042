// A public address can be asked for only on an interface, and EC2 then refuses a subnet or groups beside it.
import type { Fields, Mapping } from "../table.ts";
import { isBlank, isFields, join, members } from "../values.ts";
import { claimsOf, readValue, reportUnclaimed } from "./fields.ts";
import { objectsIn } from "./lists.ts";

const INTERFACE_KEYS = claimsOf(
  ["DeviceIndex", "SubnetId", "Groups", "AssociatePublicIpAddress", "DeleteOnTermination"],
  {
    AssociateCarrierIpAddress: false,
    InterfaceType: "interface",
    Ipv4PrefixCount: 0,
    Ipv6AddressCount: 0,
    Ipv6PrefixCount: 0,
    NetworkCardIndex: 0,
    PrimaryIpv6: false,
    SecondaryPrivateIpAddressCount: 0,
  },
);
const GROUP_KEYS = claimsOf(["GroupId", "GroupName"]);

function interfaceToSend(target: Fields): Fields {
  target.NetworkInterfaces ??= [{ DeviceIndex: 0, DeleteOnTermination: true }];
  return (target.NetworkInterfaces as [Fields])[0];
}

function primaryInterface(source: Fields, path: string): [Fields, string] {
  const found = members(source.NetworkInterfaces, join(path, "NetworkInterfaces")).find(
    (entry): entry is [Fields, string] =>
      isFields(entry[0]) &&
      (isBlank(entry[0].DeviceIndex) || entry[0].DeviceIndex === 0 || entry[0].DeviceIndex === "0"),
  );
  return found ?? [{}, path];
}

export const publicAddress: Mapping = {
  path: "NetworkInterfaces",
  write(value, target): void {
    interfaceToSend(target).AssociatePublicIpAddress = value;
  },
  read(source, path, reading, codec): unknown {
    const [primary, primaryPath] = primaryInterface(source, path);
    for (const [each, at] of objectsIn(source.NetworkInterfaces, join(path, "NetworkInterfaces"), reading)) {
      if (at === primaryPath) reportUnclaimed(each, INTERFACE_KEYS, at, reading);
      else reading.fault(at, "a spec describes only one network interface, at index 0; use a launch template");
    }
    const flagPath = join(primaryPath, "AssociatePublicIpAddress");
    const value = readValue(codec, primary.AssociatePublicIpAddress, flagPath, reading);
    if (value === false) {
      reading.notes.push({
        path: flagPath,
        message: "in a spec, false leaves the choice to the subnet: one that assigns public addresses will do so",
      });
    }
    return value;
  },
};

export const subnet: Mapping = {
  path: "SubnetId",
  write(value, target, launch): void {
    (launch.associate_public_ip_address ? interfaceToSend(target) : target).SubnetId = value;
  },
  read(source, path, reading, codec): unknown {
    const beside = readValue(codec, source.SubnetId, join(path, "SubnetId"), reading);
    const [primary, at] = primaryInterface(source, path);
    const inside = readValue(codec, primary.SubnetId, join(at, "SubnetId"), reading);
    if (beside !== undefined && inside !== undefined && beside !== inside) {
      reading.fault(join(path, "SubnetId"), "differs from the subnet of the network interface");
    }
    return inside ?? beside;
  },
};

/** In a template. It is written after the interfaces, each of which gets the groups unless it names its own. */
export const templateGroups: Mapping = {
  path: "SecurityGroupIds",
  write(ids: string[], target): void {
    if (!target.NetworkInterfaces) target.SecurityGroupIds = ids;
    for (const each of (target.NetworkInterfaces ?? []) as Fields[]) each.Groups ??= ids;
  },
};

/** RequestSpotFleet takes `SecurityGroups` as objects; RequestSpotInstances takes `SecurityGroupIds`. */
export function securityGroups(key: "SecurityGroups" | "SecurityGroupIds"): Mapping {
  return {
    path: key,
    claims: ["SecurityGroups", "SecurityGroupIds"],
    write(ids: string[], target, launch): void {
      if (launch.associate_public_ip_address) interfaceToSend(target).Groups = ids;
      else target[key] = key === "SecurityGroups" ? ids.map((GroupId) => ({ GroupId })) : ids;
    },
    read(source, path, reading, codec): unknown {
      const groupsPath = join(path, "SecurityGroups");
      const described = members(source.SecurityGroups, groupsPath).map(([group, at]) => {
        if (isFields(group)) reportUnclaimed(group, GROUP_KEYS, at, reading);
        const id = isFields(group) ? group.GroupId : undefined;
        if (isBlank(id) && !isBlank(isFields(group) ? group.GroupName : group)) {
          reading.fault(at, "names a security group without a GroupId; a spec needs its id");
        }
        return id;
      });
      const ids = [described, source.SecurityGroupIds, primaryInterface(source, path)[0].Groups].flat();
      return readValue(codec, ids, groupsPath, reading);
    },
  };
}
