import { expect, test } from "vitest";
import { PriceBook } from "../../src/aws/price-book.ts";
import { connectPriceList } from "../../src/aws/prices.ts";
import { costOf, noPrice } from "../../src/commands/cost/estimate.ts";
import { createLog } from "../../src/runtime/log.ts";
import type { Runtime } from "../../src/runtime/runtime.ts";

const HOUR = 3_600_000;

function product(pricePerUnit: object) {
  const terms = { OnDemand: { term: { priceDimensions: { rate: { pricePerUnit } } } } };
  return JSON.stringify({ product: { attributes: { instanceType: "m5.large" } }, terms });
}

/** As on Lambda, where the region comes from the environment. No call leaves the process. */
function bookIn(region: string, answer: () => string[]) {
  const state = { now: 0, asked: [] as string[] };
  const runtime = {
    env: { AWS_REGION: region },
    now: () => state.now,
    write: () => undefined,
    connect(_, create) {
      const { config } = create({});
      return {
        async send({ input }) {
          const wanted = input.Filters.find(({ Field }) => Field === "regionCode").Value;
          state.asked.push(`${await config.region()} for ${wanted}`);
          return { PriceList: answer() };
        },
      };
    },
  } as Runtime;
  const book = new PriceBook({ ...runtime, log: createLog(runtime) }, undefined, connectPriceList(runtime, 1000));
  return Object.assign(state, { prices: () => book.lookUp({ spot: [], "on-demand": ["m5.large"] }) });
}

test.each([
  ["us-west-2", "us-east-1"],
  ["sa-east-1", "us-east-1"],
  ["eu-west-1", "eu-central-1"],
  ["ap-southeast-2", "ap-south-1"],
  ["cn-north-1", "cn-northwest-1"],
])("the prices of %s are asked for in %s", async (region, endpoint) => {
  const book = bookIn(region, () => []);
  await book.prices();
  expect(book.asked).toEqual([`${endpoint} for ${region}`]);
});

test("in China the amounts are said to be in yuan", async () => {
  const prices = await bookIn("cn-north-1", () => [product({ CNY: "0.678" })]).prices();
  expect(costOf([...prices.onDemand.values()], prices)).toEqual({ hourly_usd: 0.678, note: "Amounts are in CNY." });
});

test("GovCloud has no Price List, so none is asked and the cost says why", async () => {
  const book = bookIn("us-gov-west-1", () => [product({ USD: "0.1" })]);
  const prices = await book.prices();
  expect([book.asked, prices.onDemand.size]).toEqual([[], 0]);
  expect(noPrice(prices, "on-demand", "m5.large").unknown).toContain("no Price List API for us-gov-west-1");
});

test.each([
  ["a price of 0", product({ USD: "0.0000000000" })],
  ["no terms", "{}"],
  ["text that is no JSON", "<html>"],
])("%s leaves the price unknown", async (_, text) => {
  expect((await bookIn("us-east-1", () => [text]).prices()).onDemand.size).toBe(0);
});

test("an old On-Demand price stands in while the Price List fails", async () => {
  const answers = [[product({ USD: "0.096" })], ["<html>"]];
  const book = bookIn("us-east-1", () => answers.shift() ?? []);
  await book.prices();
  book.now = 13 * HOUR;
  expect([(await book.prices()).onDemand.get("m5.large"), book.asked.length]).toEqual([0.096, 2]);
});
