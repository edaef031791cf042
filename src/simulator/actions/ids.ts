// Codes: EC2 API reference, "Error codes".
import { isWellFormed } from "../catalogue.ts";
import { Ec2Error } from "../errors.ts";

const KINDS = {
  sfr: { code: "InvalidSpotFleetRequestId", noun: "Spot Fleet request" },
  sir: { code: "InvalidSpotInstanceRequestID", noun: "Spot instance request" },
  i: { code: "InvalidInstanceID", noun: "instance" },
  vol: { code: "InvalidVolume", noun: "volume" },
  ami: { code: "InvalidAMIID", noun: "image" },
  subnet: { code: "InvalidSubnetID", noun: "subnet" },
  lt: { code: "InvalidLaunchTemplateId", noun: "launch template" },
};

export type IdPrefix = keyof typeof KINDS;

export function isFleetId(id: string): boolean {
  return /^sfr-[0-9a-f-]{36}$/.test(id);
}

/** The refusal for an id that names nothing. */
function unknownId(prefix: IdPrefix, id: string): Ec2Error {
  const { code, noun } = KINDS[prefix];
  const wellFormed =
    prefix === "sfr" ? isFleetId(id) : prefix === "sir" ? /^sir-\w+$/.test(id) : isWellFormed(prefix, id);
  if (!wellFormed)
    return new Ec2Error(`${prefix === "vol" ? "InvalidVolumeID" : code}.Malformed`, `Invalid id: "${id}"`);
  return new Ec2Error(`${code}.NotFound`, `The ${noun} ID '${id}' does not exist`);
}

export function refuseId(prefix: IdPrefix, id: string): never {
  throw unknownId(prefix, id);
}
