import pMap from "p-map";
import { expect, test } from "vitest";
import { AMI, fleetSpec, useWorlds } from "./world.ts";

useWorlds();

test("an empty list fills by itself with fleets and instances, their capacity and their cost", async ({ world }) => {
  world.stack.simulator.control.setPrice("m5.large", 0.04);
  world.stack.simulator.control.setPrice("c5.large", null);
  await world.open();
  await world.shows("Nothing is managed yet");
  await world.apply("web", fleetSpec());
  await world.apply("bastion", { ami: AMI, instance_type: "c5.large" }, "instance");
  await world.shows("web active 2 / 2 none $0.0800/h");
  await world.shows("bastion instance active 1 / 1 none unknown");
  await world.shows("leaves out 1 with no price");
});

test("among 1,000 fleets the drifted one comes first, and any other can be found", async ({ world }) => {
  const { page, stack } = world;
  const { status } = await world.apply("zebra", fleetSpec({ drift_policy: "report" }));
  stack.simulator.call("ModifySpotFleetRequest", { SpotFleetRequestId: status.id ?? "", TargetCapacity: 5 });
  await world.client.fleets.reconcile("zebra");
  await world.open();
  await world.shows("1 drifted");

  await page.goto("about:blank");
  world.startsWorkflows = false;
  const numbers = Array.from({ length: 999 }, (_, index) => index + 1);
  await pMap(numbers, (n) => world.client.fleets.put(`web-${n}`, fleetSpec({ tags: { shard: `s${n}x` } })), {
    concurrency: 8,
  });
  await world.open();
  await world.shows("1–50 of 1,000");
  expect((await world.names()).slice(0, 3)).toEqual(["zebra", "web-1", "web-2"]);
  await world.button("Next").click();
  await world.shows("51–100 of 1,000");
  await world.hasInView("web-50");
  await page.getByRole("searchbox").fill("shard=s987x");
  await expect.poll(() => world.names()).toEqual(["web-987"]);
  await page.getByRole("button", { name: "needs attention" }).click();
  await world.shows("Nothing matches");
  await page.getByRole("searchbox").clear();
  await expect.poll(() => world.names()).toEqual(["zebra"]);
  await page.reload();
  await expect.poll(() => world.names()).toEqual(["zebra"]);
}, 300_000);

test("search finds what only the spec names, whole tags and instances, and the counts follow it", async ({ world }) => {
  const { page, stack } = world;
  stack.simulator.control.emptyPools({ instanceType: "p3.2xlarge" });
  await world.apply("web", fleetSpec({}, { tags: { team: "data" } }));
  await world.apply("db", fleetSpec({ tags: { team: "database" } }));
  await world.apply("gpu", fleetSpec({}, { instance_type: "p3.2xlarge", availability_zone: "us-east-1c" }));
  await world.open();
  const searches = { "p3.2x": ["gpu"], "team=data": ["web"], "us-east-1c": ["gpu"], "team=": ["db", "web"] };
  for (const [search, names] of Object.entries({ ...searches, [stack.simulator.instances()[0]?.id ?? ""]: ["web"] })) {
    await page.getByRole("searchbox").fill(search);
    await expect.poll(() => world.names()).toEqual(names);
  }
  await world.shows(/^all 1 needs attention 0 active 1$/, page.getByRole("group", { name: "Filter" }));

  await page.getByRole("searchbox").clear();
  for (const names of [
    ["db", "gpu", "web"],
    ["web", "gpu", "db"],
  ]) {
    await page.getByRole("button", { name: /^name/i }).click();
    await expect.poll(() => world.names()).toEqual(names);
  }
});

test("a keyboard alone finds a fleet, pauses it and comes back to the same search", async ({ world }) => {
  const { keyboard } = world.page;
  await Promise.all(["api", "web-1", "web-2"].map((name) => world.apply(name, fleetSpec())));
  await world.open();
  await world.shows("1–3 of 3");
  await keyboard.type("/web");
  await world.shows("1–2 of 2");
  for (const key of ["ArrowDown", "j", "Enter"]) await keyboard.press(key);
  await world.shows("At rest.");
  expect(await world.page.title()).toBe("web-2 · spotkeeper");
  await keyboard.press("5");
  await world.shows("The first revision.");

  for (const key of ["Tab", "Tab", "Tab", "Enter"]) await keyboard.press(key);
  await world.shows("Pause web-2?");
  await keyboard.press("Escape");
  await world.page.getByRole("dialog").waitFor({ state: "detached" });
  expect(await world.page.locator(":focus").innerText()).toBe("Pause");
  await keyboard.press("Enter");
  await world.shows("Pause web-2?");
  for (const key of ["Tab", "Enter"]) await keyboard.press(key);
  await world.shows("Nothing is written to EC2");
  expect((await world.client.fleets.get("web-2")).resource.status.paused).toBe(true);

  await keyboard.press("Escape");
  await expect.poll(() => world.names()).toEqual(["web-1", "web-2"]);
});

test("an outage shows as an error at first, as stale figures later, and passes", async ({ world }) => {
  await world.apply("web", fleetSpec());
  const working = world.intercept;
  const failing = (): Promise<never> => Promise.reject(new Error("No answer from the API."));
  world.intercept = failing;
  await world.open();
  await world.shows("Could not load the list No answer from the API.", world.page.getByRole("alert"));
  world.intercept = working;
  await world.shows("web active");
  world.intercept = failing;
  await world.shows(/Offline.*Not live.*web active/);
  world.intercept = working;
  await world.page.getByRole("alert").waitFor({ state: "detached" });
});

test("orphans, unreadable records and a scan that stopped show above the list", async ({ world }) => {
  const last_scan_at = new Date(Date.now() - 3.5 * 3_600_000).toISOString();
  const answers: Record<string, object> = {
    "/status": { last_scan_at, orphans: [{ id: "sfr-1", name: "<b>lost</b>", state: "active" }] },
    "/instances?limit=1000": { items: [], next: null, unreadable: ["newer"] },
  };
  world.intercept = async (request, next) =>
    request.path in answers ? { status: 200, headers: {}, body: JSON.stringify(answers[request.path]) } : next(request);
  await world.open();
  await world.shows("cannot read what is stored: newer.");
  await world.shows("The last scan finished 3 hours ago.");
  await world.shows("sfr-1 tagged as <b>lost</b>, active");
});

test("a hidden tab sends nothing, and catches up when it is shown", async ({ world }) => {
  const { page } = world;
  const setHidden = (hidden: boolean): Promise<unknown> =>
    page.evaluate((value) => {
      Object.defineProperty(document, "hidden", { value, configurable: true });
      document.dispatchEvent(new Event("visibilitychange"));
    }, hidden);
  await page.clock.install();
  await world.open();
  await world.shows("No scan has finished yet");
  await setHidden(true);
  await page.clock.runFor(1000);
  await world.apply("web", fleetSpec());
  world.sent.length = 0;
  await page.clock.runFor(120_000);
  await world.apply("api", fleetSpec());
  expect(world.sent).toEqual([]);
  await setHidden(false);
  await expect.poll(() => world.names()).toEqual(["api", "web"]);
});

test("the theme follows the system until one is chosen, and the choice lasts", async ({ world }) => {
  const { page } = world;
  const background = (): Promise<string> => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  await world.open();
  const light = await background();
  await page.emulateMedia({ colorScheme: "dark" });
  expect(await background()).not.toBe(light);
  await page.getByLabel("Theme").selectOption("light");
  await expect.poll(background).toBe(light);
  await page.reload();
  await expect.poll(background).toBe(light);
});
