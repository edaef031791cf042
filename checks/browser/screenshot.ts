// Retakes docs/dashboard.png from a real rollout on the local stack: npm run build && npx tsx checks/browser/screenshot.ts
import { join } from "node:path";
import { Spotkeeper } from "../../src/client/client.ts";
import { httpTransport } from "../../src/client/http.ts";
import { packageRoot } from "../../src/lib/package-root.ts";
import { startLocalStack } from "../../src/local/index.ts";
import { startDashboard } from "../../src/ui/server.ts";
import { launchChromium } from "./chromium.ts";

function spec(ami: string, capacity: number): object {
  const zones = ["us-east-1a", "us-east-1b", "us-east-1c"];
  return {
    iam_fleet_role: "arn:aws:iam::111122223333:role/fleet",
    target_capacity: capacity,
    allocation_strategy: "diversified",
    wait_for_fulfillment: true,
    target_group_arns: ["arn:aws:elasticloadbalancing:us-east-1:111122223333:targetgroup/web/0123456789abcdef"],
    rollout: { max_surge: 4 },
    launch_specification: ["m5.large", "m6i.large", "c5.large"].flatMap((instance_type) =>
      zones.map((availability_zone) => ({ ami, instance_type, availability_zone })),
    ),
  };
}

const stack = await startLocalStack({
  port: 0,
  ec2Port: 0,
  simulator: { seed: 1, timings: { launchIntervalMs: 600 } },
});
const transport = await httpTransport(new URL(stack.url));
const client = new Spotkeeper({ transport });
const dashboard = await startDashboard({ transport, port: 0 });
const browser = await launchChromium();
try {
  for (const capacity of [8, 14]) {
    await client.waitUntilSettled((await client.fleets.put("web", spec("ami-0123456789abcdef0", capacity))).resource);
  }
  stack.simulator.control.setTimings({ targetHealthyMs: 6000, targetDrainMs: 3000 });
  await client.fleets.put("web", spec("ami-0fedcba9876543210", 14));

  const page = await browser.newPage({ viewport: { width: 1280, height: 1060 } });
  await page.goto(`${dashboard.url}/#/fleets/web`);
  await page.locator(".card", { hasText: /Old6.*New12.*not healthy/ }).waitFor({ timeout: 120_000 });
  await page.screenshot({ path: join(packageRoot(), "docs", "dashboard.png"), animations: "disabled" });
} finally {
  await browser.close();
  await dashboard.close();
  await stack.close();
}
