// Codes and defaults: EC2 user guide, "Spot Instance quotas".
import type { ServiceQuota } from "@aws-sdk/client-service-quotas";
import type { Input, Output } from "../api.ts";
import { Ec2Error } from "../errors.ts";
import { vcpuQuotaOf } from "../quota.ts";
import { QUOTA_FAMILIES, type QuotaFamily } from "../settings.ts";
import type { World } from "../world.ts";

const QUOTAS: Record<QuotaFamily, { code: string; name: string; awsDefault: number }> = {
  standard: { code: "L-34B43A08", name: "Standard (A, C, D, H, I, M, R, T, Z)", awsDefault: 5 },
  g: { code: "L-3819A6DF", name: "G and VT", awsDefault: 0 },
  p: { code: "L-7212CCBC", name: "P", awsDefault: 0 },
  f: { code: "L-88CF9481", name: "F", awsDefault: 0 },
  x: { code: "L-E3A00192", name: "X", awsDefault: 0 },
  inf: { code: "L-B5D1601B", name: "Inf", awsDefault: 0 },
  trn: { code: "L-6B0D517C", name: "Trn", awsDefault: 0 },
  dl: { code: "L-85EED4F7", name: "DL", awsDefault: 0 },
};

/** What a quota without a limit reads as, since JSON has no infinity. */
const UNLIMITED = 1_000_000;

function noSuchQuota(): Ec2Error {
  return new Ec2Error("NoSuchResourceException", "The request failed because the specified quota does not exist.");
}

function familyAskedFor({ ServiceCode, QuotaCode }: Input<"GetAWSDefaultServiceQuota">): QuotaFamily {
  if (!ServiceCode || !QuotaCode) {
    throw new Ec2Error("IllegalArgumentException", "ServiceCode and QuotaCode are required.");
  }
  const family = QUOTA_FAMILIES.find((each) => QUOTAS[each].code === QuotaCode);
  if (ServiceCode !== "ec2" || !family) throw noSuchQuota();
  return family;
}

function describe(family: QuotaFamily, vcpus: number): ServiceQuota {
  return {
    ServiceCode: "ec2",
    QuotaCode: QUOTAS[family].code,
    QuotaName: `All ${QUOTAS[family].name} Spot Instance Requests`,
    Value: Number.isFinite(vcpus) ? vcpus : UNLIMITED,
    Unit: "None",
    Adjustable: true,
    GlobalQuota: false,
  };
}

export function getServiceQuota(world: World, input: Input<"GetServiceQuota">): Output<"GetServiceQuota"> {
  const family = familyAskedFor(input);
  if (!world.behaviour.quotasAreApplied) throw noSuchQuota();
  return { Quota: describe(family, vcpuQuotaOf(world, family)) };
}

/** Where no value is applied, the default is the one in force. */
export function getAwsDefaultServiceQuota(
  world: World,
  input: Input<"GetAWSDefaultServiceQuota">,
): Output<"GetAWSDefaultServiceQuota"> {
  const family = familyAskedFor(input);
  const vcpus = world.behaviour.quotasAreApplied ? QUOTAS[family].awsDefault : vcpuQuotaOf(world, family);
  return { Quota: describe(family, vcpus) };
}
