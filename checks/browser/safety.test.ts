import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { DASHBOARD_HEADER } from "../../src/ui/protocol.ts";
import { fleetSpec, useWorlds } from "./world.ts";

useWorlds();

const MARKUP = `"><img src=x onerror=alert(1)><b class=planted>`;

test("markup in tags and in EC2's messages stays text on every page", async ({ world }) => {
  const { page } = world;
  const requested: string[] = [];
  page.on("request", (request) => requested.push(request.url()));
  await world.apply("web", fleetSpec());
  const tags = { [MARKUP]: MARKUP };
  await world.apply("web", fleetSpec({ tags }));
  world.stack.simulator.control.addFault({
    action: "RequestSpotFleet",
    code: "InvalidSpotFleetRequestConfig",
    message: MARKUP,
  });
  await world.apply("web", fleetSpec({ tags: { [MARKUP]: `${MARKUP}!` } }, { instance_type: "c5.large" }));

  for (const [route, card] of [
    ["", "Conditions"],
    ["/spec", "Desired and observed"],
    ["/events", "Events"],
    ["/revisions", "Generation 2"],
  ] as const) {
    await world.open(`/fleets/web${route}`);
    await world.shows(MARKUP, page.getByRole("alert"));
    await world.shows(MARKUP, world.card(card));
    expect(await page.locator("img, .planted").count()).toBe(0);
  }
  await world.open(`/?search=${encodeURIComponent(`${MARKUP}=${MARKUP}!`)}`);
  await expect.poll(() => world.names()).toEqual(["web"]);
  expect(await page.locator("img, .planted").count()).toBe(0);
  expect(requested.filter((url) => !url.startsWith(world.dashboard.url))).toEqual([]);
});

// To a browser, another port is the same site and another host name is not. Both are refused.
for (const host of ["127.0.0.1", "localhost"]) {
  test(`a page on another port of ${host} can link to the dashboard, but not read, drive or frame it`, async ({
    world,
  }) => {
    const { page, dashboard } = world;
    await world.apply("web", fleetSpec());
    const pause = `${dashboard.url}/api/fleets/web/pause`;
    const other = createServer((_, response) =>
      response.writeHead(200, { "content-type": "text/html" }).end(`
        <iframe src="${dashboard.url}/"></iframe>
        <form method="post" action="${pause}"><button>Post</button></form>
        <a href="${dashboard.url}/#/fleets/web">Runbook link</a>`),
    );
    await once(other.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => void other.close());
    const otherUrl = `http://${host}:${(other.address() as AddressInfo).port}/`;

    await page.goto(otherUrl);
    expect(await page.frameLocator("iframe").locator("#app").count()).toBe(0);
    const attempts: [string, RequestInit][] = [
      [`${dashboard.url}/api/fleets`, {}],
      [`${dashboard.url}/api/fleets`, { mode: "no-cors" }],
      [pause, { method: "POST", mode: "no-cors" }],
      [pause, { method: "POST", headers: { [DASHBOARD_HEADER]: "1" } }],
      [`${dashboard.url}/api/fleets/web`, { method: "DELETE" }],
    ];
    const outcomes = await page.evaluate(
      async (all) => (await Promise.allSettled(all.map(([url, init]) => fetch(url, init)))).map(({ status }) => status),
      attempts,
    );
    expect(outcomes).toEqual(attempts.map(() => "rejected"));
    const [refusal] = await Promise.all([page.waitForResponse(pause), world.button("Post").click()]);
    expect(refusal.status()).toBe(403);
    expect(world.sent).toEqual([]);

    await page.waitForURL(pause);
    await page.goto(otherUrl);
    await page.getByRole("link").click();
    await world.shows("web fleet active");
    // The refused frame is the one complaint that this test provokes.
    world.complaints.splice(0, Infinity, ...world.complaints.filter((text) => !text.includes("frame-ancestors")));
  });
}

test("the stack is paused and resumed from any page, and shows its reason as text", async ({ world }) => {
  await world.apply("web", fleetSpec());
  await world.open();
  await world.button("Pause all").click();
  await world.page.keyboard.type("<img src=x> outage\n");
  for (const route of ["/", "/fleets/web", "/fleets/web/edit"]) {
    await world.open(route);
    await world.shows(/The whole stack is paused\. By arn:\S+, since .+<img src=x> outage/);
  }
  await world.open("/fleets/web");
  expect(await world.button("Resume").isDisabled()).toBe(true);
  await world.client.fleets.put("web", fleetSpec({ target_capacity: 3 }));
  await world.button("Resume all").click();
  await world.shows(/Resuming does this:.*fleet\/web update/, world.dialog);
  expect(world.running()).toBe(2);
  await world.button("Resume all", world.dialog).click();
  await expect.poll(() => world.running()).toBe(3);
  await expect.poll(() => world.page.getByText("The whole stack is paused.").count()).toBe(0);
});

test("a revision's message is shown as text, beside the set", async ({ world }) => {
  await world.client.fleets.put("web", fleetSpec(), { set: "prod", message: MARKUP });
  await world.open("/fleets/web/revisions");
  await world.shows(MARKUP, world.card("Generation 1"));
  await world.shows("set prod", world.page.locator(".page-head"));
  expect(await world.page.locator("img, .planted").count()).toBe(0);
});
