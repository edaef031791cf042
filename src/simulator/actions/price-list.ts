// Price List API reference, `GetProducts`. Each type is sold in several variants, so a missing filter finds a wrong price.
import type { Filter } from "@aws-sdk/client-pricing";
import type { Input, Output } from "../api.ts";
import { CATALOGUE, hardwareOf, isInstanceType } from "../catalogue.ts";
import { Ec2Error } from "../errors.ts";
import { fractionOf } from "../random.ts";
import { commaList } from "../values.ts";
import type { World } from "../world.ts";
import { checkToken, paginateList } from "./listing.ts";

const PAGE_SIZE = 100;
const PUBLISHED = "2025-01-01T00:00:00Z";
/** AWS's codes for the On-Demand term, and for its hourly rate. */
const TERM_CODE = "JRTCKXETXF";
const RATE_CODE = "6YS6EN2CT7";

const PLAIN = {
  operatingSystem: "Linux",
  preInstalledSw: "NA",
  capacitystatus: "Used",
  marketoption: "OnDemand",
  tenancy: "Shared",
  licenseModel: "No License required",
  operation: "RunInstances",
};

/** How each differs from the plain one, and its price as a multiple of what the simulator bills. */
const VARIANTS: readonly (readonly [Partial<typeof PLAIN>, number])[] = [
  [{}, 1],
  [{ tenancy: "Dedicated" }, 1.1],
  [{ tenancy: "Host" }, 0],
  [{ operatingSystem: "Windows", operation: "RunInstances:0002" }, 1.96],
  [{ preInstalledSw: "SQL Web", operation: "RunInstances:0200" }, 1.7],
  [{ capacitystatus: "AllocatedCapacityReservation" }, 0],
  [{ marketoption: "CapacityBlock" }, 0],
];

interface Product {
  sku: string;
  productFamily: string;
  attributes: typeof PLAIN & Record<string, string>;
  price: number;
}

type Test = (actual: string, wanted: string) => boolean;

const TESTS: Record<NonNullable<Filter["Type"]>, Test> = {
  TERM_MATCH: (actual, wanted) => actual.toLowerCase() === wanted.toLowerCase(),
  EQUALS: (actual, wanted) => actual === wanted,
  CONTAINS: (actual, wanted) => actual.includes(wanted),
  ANY_OF: (actual, wanted) => commaList(wanted).includes(actual),
  NONE_OF: (actual, wanted) => !commaList(wanted).includes(actual),
};

function invalid(message: string): Ec2Error {
  return new Ec2Error("InvalidParameterException", message);
}

export function getProducts(world: World, input: Input<"GetProducts">): Output<"GetProducts"> {
  const { ServiceCode, Filters = [], FormatVersion = "aws_v1", MaxResults = PAGE_SIZE, NextToken } = input;
  if (!ServiceCode) throw invalid("ServiceCode is required.");
  if (FormatVersion !== "aws_v1") throw invalid("FormatVersion must be aws_v1.");
  if (MaxResults < 1 || MaxResults > PAGE_SIZE) throw invalid(`MaxResults must be between 1 and ${PAGE_SIZE}.`);
  checkToken(NextToken, "InvalidNextTokenException");
  const tests = Filters.map(compileFilter);

  // Any well-formed type exists, so the ones that a filter names join the catalogue.
  const named = Filters.filter(({ Field }) => Field?.toLowerCase() === "instancetype");
  const types = new Set([...CATALOGUE, ...named.flatMap(({ Value }) => commaList(Value)).filter(isInstanceType)]);
  const products = (ServiceCode === "AmazonEC2" ? [...types] : [])
    .flatMap((type) => productsOf(world, type))
    .filter((product) => tests.every((test) => test(product)));
  const page = paginateList(world, { MaxResults, NextToken }, products, ({ sku }) => sku);
  return { FormatVersion, PriceList: page.items.map(describe), NextToken: page.NextToken };
}

function compileFilter({ Type, Field, Value }: Filter): (product: Product) => boolean {
  if (!Type || !Object.hasOwn(TESTS, Type) || !Field || !Value) {
    throw invalid(`A filter needs a Field, a Value and a Type out of ${Object.keys(TESTS).join(", ")}.`);
  }
  return ({ sku, productFamily, attributes }) => {
    const fields = Object.entries({ sku, productFamily, ...attributes });
    const actual = fields.find(([name]) => name.toLowerCase() === Field.toLowerCase())?.[1];
    return actual !== undefined && TESTS[Type](actual, Value);
  };
}

function productsOf(world: World, instanceType: string): Product[] {
  const { vcpus, memoryMiB, onDemandPrice } = hardwareOf(instanceType);
  const metal = instanceType.includes(".metal");
  return VARIANTS.flatMap(([differences, factor], index) => {
    // Bare metal is never shared, so its plain price is the dedicated one.
    if (metal && differences.tenancy === "Dedicated") return [];
    const attributes = {
      ...PLAIN,
      tenancy: metal ? "Dedicated" : PLAIN.tenancy,
      ...differences,
      servicecode: "AmazonEC2",
      regionCode: world.region,
      locationType: "AWS Region",
      instanceType,
      vcpu: String(vcpus),
      memory: `${memoryMiB / 1024} GiB`,
    };
    const productFamily = metal ? "Compute Instance (bare metal)" : "Compute Instance";
    return [{ sku: skuOf(`${instanceType} ${index}`), productFamily, attributes, price: onDemandPrice * factor }];
  });
}

function skuOf(key: string): string {
  const halves = [`${key}<`, `>${key}`].map((text) => (fractionOf(text) * 2 ** 32).toString(16).padStart(8, "0"));
  return halves.join("").toUpperCase();
}

function describe({ price, ...product }: Product): string {
  const { sku, attributes } = product;
  const rateCode = `${sku}.${TERM_CODE}.${RATE_CODE}`;
  const rate = {
    rateCode,
    unit: "Hrs",
    beginRange: "0",
    endRange: "Inf",
    appliesTo: [],
    description: `$${Number(price.toFixed(6))} per On Demand ${attributes.operatingSystem} ${attributes.instanceType} Instance Hour`,
    pricePerUnit: { USD: price.toFixed(10) },
  };
  const term = {
    sku,
    offerTermCode: TERM_CODE,
    effectiveDate: PUBLISHED,
    termAttributes: {},
    priceDimensions: { [rateCode]: rate },
  };
  return JSON.stringify({
    product,
    serviceCode: "AmazonEC2",
    terms: { OnDemand: { [`${sku}.${TERM_CODE}`]: term } },
    version: PUBLISHED.replace(/\D/g, ""),
    publicationDate: PUBLISHED,
  });
}
