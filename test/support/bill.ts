import { hardwareOf, usualSpotPrice } from "../../src/simulator/catalogue.ts";
import type { Stack } from "./fleets.ts";
import { HOUR } from "./stack.ts";

type Instance = ReturnType<Stack["running"]>[number];

interface Billed {
  instance: Instance;
  from: number;
  to: number;
  /** By the hour, for as long as this lasts. */
  price: number;
  listPrice: number;
}

/** The simulator's own bill, kept from its instances as they change. Set prices through it. */
export function watchBill(stack: Stack) {
  const closed: Billed[] = [];
  const open = new Map<string, Billed>();
  const spotPrices = new Map<string, number>();
  const interrupted = new Map<string, { instance: Instance; at: number }>();

  function priceOf({ instanceType, zone, lifecycle }: Instance) {
    const listPrice = hardwareOf(instanceType).onDemandPrice;
    const price = spotPrices.get(`${instanceType} ${zone}`) ?? usualSpotPrice(instanceType, zone);
    return { price: lifecycle === "spot" ? price : listPrice, listPrice };
  }

  function update() {
    const now = Date.now();
    const all = stack.simulator.instances();
    const billed = new Map(
      all.filter(({ state }) => ["pending", "running"].includes(state)).map((one) => [one.id, one]),
    );
    for (const [id, one] of open) {
      if (billed.has(id) && priceOf(one.instance).price === one.price) continue;
      closed.push({ ...one, to: now });
      open.delete(id);
    }
    for (const [id, instance] of billed)
      if (!open.has(id)) open.set(id, { instance, from: now, to: now, ...priceOf(instance) });
    for (const instance of all)
      if (instance.endedBy === "interruption" && !interrupted.has(instance.id))
        interrupted.set(instance.id, { instance, at: now });
  }
  stack.simulator.onChange(update);

  return {
    setPrice(type: string, zone: string, price: number) {
      spotPrices.set(`${type} ${zone}`, price);
      stack.control.setPrice(type, price, zone);
      update();
    },
    total(since: number, until: number, counts: (instance: Instance) => boolean = () => true) {
      const total = { instance_hours: 0, on_demand_hours: 0, spend_usd: 0, on_demand_usd: 0, savings_usd: 0 };
      for (const one of [...closed, ...[...open.values()].map((each) => ({ ...each, to: Date.now() }))]) {
        if (!counts(one.instance)) continue;
        const hours = Math.max(0, Math.min(one.to, until) - Math.max(one.from, since)) / HOUR;
        total.instance_hours += hours;
        total.on_demand_hours += one.instance.lifecycle === "spot" ? 0 : hours;
        total.spend_usd += hours * one.price;
        total.on_demand_usd += hours * one.listPrice;
        total.savings_usd += hours * (one.listPrice - one.price);
      }
      const hits = [...interrupted.values()].filter(
        ({ instance, at }) => at >= since && at < until && counts(instance),
      );
      return { ...total, interruptions: hits.length };
    },
  };
}
