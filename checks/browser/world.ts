import { once } from "node:events";
import type { Browser, Locator, Page } from "playwright-core";
import { afterAll, afterEach, beforeAll, beforeEach, expect } from "vitest";
import type { Resource } from "../../src/api/model.ts";
import { Spotkeeper } from "../../src/client/client.ts";
import { httpTransport } from "../../src/client/http.ts";
import type { Transport, TransportRequest } from "../../src/client/transport.ts";
import { type LocalStackOptions, type SimulatedStack, startLocalStack } from "../../src/local/index.ts";
import type { Kind } from "../../src/spec/index.ts";
import { type Dashboard, startDashboard } from "../../src/ui/server.ts";
import { launchChromium } from "./chromium.ts";

export const AMI = "ami-0123456789abcdef0";
export const NEW_AMI = "ami-0fedcba9876543210";
export const TARGET_GROUP = "arn:aws:elasticloadbalancing:us-east-1:111122223333:targetgroup/web/0123456789abcdef";
export const PHONE = { width: 375, height: 667 };
/** A stage with this timing lasts until the test shortens it. */
export const HELD = 3_600_000;
const QUICK = { activationMs: 50, launchMs: 50, modifyMs: 50, terminateMs: 50 };

type Options = Pick<LocalStackOptions, "hideUserData">;

export function fleetSpec(edit: object = {}, launch: object = {}): object {
  return {
    iam_fleet_role: "arn:aws:iam::111122223333:role/fleet",
    target_capacity: 2,
    launch_specification: [{ ami: AMI, instance_type: "m5.large", availability_zone: "us-east-1a", ...launch }],
    ...edit,
  };
}

/** Holds up whatever waits on it, until it is opened. */
export function gate(): { passed(): Promise<unknown>; open(): void } {
  const opened = new AbortController();
  const passed = once(opened.signal, "abort");
  return { passed: () => passed, open: () => opened.abort() };
}

/** The local stack, the dashboard in front of it, and a browser tab. */
export class World {
  /** What the dashboard sent to the API. */
  readonly sent: TransportRequest[] = [];
  /** Script errors and policy violations in the page. */
  readonly complaints: string[] = [];
  /** Stands between the dashboard and the API. */
  intercept: (request: TransportRequest, next: Transport) => ReturnType<Transport> = (request, next) => next(request);
  /** When false, submissions are stored but no workflow starts. */
  startsWorkflows = true;
  stack!: SimulatedStack;
  client!: Spotkeeper;
  dashboard!: Dashboard;
  page!: Page;

  async start(browser: Browser, options: Options): Promise<void> {
    this.stack = await startLocalStack({
      ...options,
      port: 0,
      ec2Port: 0,
      scanIntervalSeconds: 0,
      scanAtStart: false,
      simulator: { seed: 1, timings: QUICK },
      aroundCall: async (call, run) => (call.service === "sfn" && !this.startsWorkflows ? {} : run()),
    });
    const api = await httpTransport(new URL(this.stack.url));
    this.client = new Spotkeeper({ transport: api });
    const transport: Transport = (request) => {
      this.sent.push(request);
      return this.intercept(request, api);
    };
    this.dashboard = await startDashboard({ transport, port: 0 });
    this.page = await browser.newPage({ viewport: { width: 1280, height: 900 } });
    this.page.setDefaultTimeout(60_000);
    this.page.on("pageerror", (error) => this.complaints.push(error.message));
    this.page.on("console", (message) => {
      if (/Content Security Policy|Trusted/.test(message.text())) this.complaints.push(message.text());
    });
  }

  async stop(): Promise<void> {
    await this.page.close();
    await this.dashboard.close();
    await this.stack.close();
  }

  async open(route = "/"): Promise<void> {
    await this.page.goto(`${this.dashboard.url}/#${route}`);
  }

  async apply(name: string, spec: object, kind: Kind = "fleet"): Promise<Resource> {
    await this.client.waitUntilSettled((await this.client.of(kind).put(name, spec)).resource);
    return (await this.client.of(kind).get(name)).resource;
  }

  button(name: string, within: Page | Locator = this.page): Locator {
    return within.getByRole("button", { name, exact: true });
  }

  card(name: string): Locator {
    return this.page.getByRole("region", { name, exact: true });
  }

  async shows(text: string | RegExp, within: Locator = this.page.locator("main")): Promise<void> {
    await expect.poll(async () => (await within.allInnerTexts()).join(" ").replace(/\s+/g, " ")).toMatch(text);
  }

  /** Fails unless the text can be read without scrolling: nothing covers it, and no edge cuts it off. */
  async hasInView(text: string | RegExp, within: Locator = this.page.locator("body")): Promise<void> {
    const found = within.getByText(text).first();
    await found.waitFor();
    const isOnTop = (element: Element): boolean => {
      const { left, top, bottom } = element.getBoundingClientRect();
      const { x } = element.getClientRects()[0] ?? { x: left };
      const frame = element.closest(".notice, td") ?? element;
      return [top + 4, bottom - 4].every((y) => frame.contains(document.elementFromPoint(x + 4, y)));
    };
    await expect.poll(() => found.evaluate(isOnTop), { timeout: 5000, message: `${text} is in view` }).toBe(true);
  }

  get dialog(): Locator {
    return this.page.getByRole("dialog");
  }

  get editor(): Locator {
    return this.page.getByRole("textbox", { name: "Spec" });
  }

  async edit(from: string, to: string): Promise<void> {
    await this.editor.fill((await this.editor.inputValue()).replace(from, to));
  }

  /** The simulator's own count. */
  running(): number {
    return this.stack.simulator.instances().filter(({ state }) => state === "running").length;
  }

  names(): Promise<string[]> {
    return this.page.locator(".resources tbody a").allInnerTexts();
  }
}

declare module "vitest" {
  interface TestContext {
    world: World;
  }
}

/** Gives each test of a file a fresh world, and fails it if the page complained. */
export function useWorlds(options: Options = {}): void {
  let browser: Browser;
  beforeAll(async () => {
    browser = await launchChromium();
  });
  afterAll(() => browser.close());
  beforeEach(async (context) => {
    context.world = new World();
    await context.world.start(browser, options);
  });
  afterEach(async ({ world }) => {
    await world.stop();
    expect(world.complaints).toEqual([]);
  });
}
