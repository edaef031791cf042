export const SMALL_TYPE = "t3.micro";
export const MOST_INSTANCES = 3;

/** Dollars an hour in us-east-1: the On-Demand price of `SMALL_TYPE` with Linux, 8 GiB of disk and a public address. */
const HOURLY_USD = 0.0104 + 0.0009 + 0.005;

/** A ceiling: it takes every instance to be On-Demand, and to run until the timeout. */
export function costOf(instanceType: string, timeoutMs: number): string {
  const minutes = Math.ceil(timeoutMs / 60_000);
  const hours = (MOST_INSTANCES * minutes) / 60;
  const use = `This runs up to ${MOST_INSTANCES} ${instanceType} instances at a time, Spot and On-Demand, for at most ${minutes} minutes`;
  if (instanceType !== SMALL_TYPE)
    return `${use}: up to ${Number(hours.toFixed(2))} instance-hours at that type's price.`;
  const dollars = (Math.ceil(hours * HOURLY_USD * 100) / 100).toFixed(2);
  return `${use}: up to about $${dollars} at us-east-1's list prices, with a free Linux image of 8 GiB.`;
}
