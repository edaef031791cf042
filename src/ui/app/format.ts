import type { Cost } from "../../api/model.ts";

const NUMBER = new Intl.NumberFormat("en-US", { maximumFractionDigits: 2 });
const MONEY = new Intl.NumberFormat("en-US", { style: "currency", currency: "USD" });
const CLOCK = new Intl.DateTimeFormat("en-GB", { timeStyle: "medium" });
const DAY = new Intl.DateTimeFormat("en-GB", { day: "numeric", month: "short" });
const HOURS_PER_MONTH = 730;

export function number(value: number): string {
  return NUMBER.format(value);
}

export function plural(count: number, noun: string): string {
  return `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** Small Spot prices differ only past the cent. */
export function dollars(amount: number): string {
  const digits = amount === 0 || amount >= 10 ? 2 : 4;
  return `$${amount.toLocaleString("en-US", { minimumFractionDigits: digits, maximumFractionDigits: digits })}`;
}

/** A sum over time, for which cents are enough. */
export function money(usd: number | null): string {
  return usd === null ? "unknown" : MONEY.format(usd);
}

export function percent(value: number | null): string {
  return value === null ? "unknown" : `${Math.round(value)}%`;
}

export function hourly(cost: Cost | undefined): string {
  return typeof cost?.hourly_usd === "number" ? `${dollars(cost.hourly_usd)}/h` : "unknown";
}

export function monthly(hourlyUsd: number): string {
  return `about $${number(Math.round(hourlyUsd * HOURS_PER_MONTH))} a month`;
}

/** In the browser's time zone, with the day unless it is today. */
export function clock(time: number): string {
  const today = new Date(time).toDateString() === new Date().toDateString();
  return today ? CLOCK.format(time) : `${DAY.format(time)} ${CLOCK.format(time)}`;
}

/** `clock`, for a time as the API writes it. */
export function moment(time: string): string {
  return clock(Date.parse(time));
}

export function duration(ms: number): string {
  const seconds = Math.max(0, Math.floor(ms / 1000));
  if (seconds < 120) return plural(seconds, "second");
  if (seconds < 7200) return plural(Math.floor(seconds / 60), "minute");
  if (seconds < 172_800) return plural(Math.floor(seconds / 3600), "hour");
  return plural(Math.floor(seconds / 86_400), "day");
}

/** A spec value on one line. */
export function valueText(value: unknown): string {
  return typeof value === "string" && value !== "" ? value : JSON.stringify(value);
}
