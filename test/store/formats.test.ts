// Each fixture is a data directory that a release wrote, with the specs that were applied to it. None may be edited.
import { cpSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { FORMAT } from "../../src/store/format.ts";
import { newStack } from "../support/fleets.ts";

const formats = Array.from({ length: FORMAT }, (_, index) => index + 1);

test.each(formats)(
  "a data directory of format %i opens whole, finishes its work and replaces nothing",
  async (format) => {
    const fixture = `test/store/fixtures/format-${format}`;
    const dataDir = mkdtempSync(join(tmpdir(), "spotkeeper-format-"));
    onTestFinished(() => rmSync(dataDir, { recursive: true }));
    cpSync(fixture, dataDir, { recursive: true });
    const stack = await newStack({ dataDir, now: Date.UTC(2030, 0, 1, 0, 5) });
    await stack.settle("replacing");
    await stack.reconcile("web");

    for (const [path, spec] of Object.entries(JSON.parse(readFileSync(`${fixture}.specs.json`, "utf8")))) {
      expect((await stack.api("POST", `/${path}/plan`, spec)).body.action, path).toBe("none");
      expect(await stack.api("PUT", `/${path}`, spec), path).toMatchObject({
        status: 200,
        body: { status: { phase: "active" } },
      });
    }
    // The old fleet of the replacement that was under way.
    expect(stack.writes()).toEqual(["CancelSpotFleetRequests"]);
    expect(stack.live()).toHaveLength(3);
    expect(JSON.stringify((await stack.get("web")).spec)).toContain("echo héllo");
    expect((await stack.get("workers")).status.paused).toBe(true);
    expect((await stack.api("GET", "/fleets/web/revisions")).body.items).toMatchObject([
      { spec: { target_capacity: 2 } },
      { spec: { target_capacity: 3 } },
    ]);
    expect(await stack.reasons("web")).toEqual(
      expect.arrayContaining(["Submitted", "Requested", "Modifying", "Ready"]),
    );
  },
);
