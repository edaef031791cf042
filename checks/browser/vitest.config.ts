import { defineConfig } from "vitest/config";
import base from "../../vitest.config.ts";

export default defineConfig({
  test: {
    ...base.test,
    include: ["checks/browser/*.test.ts"],
    globalSetup: "checks/browser/chromium.ts",
    fileParallelism: false,
    expect: { poll: { timeout: 60_000 } },
  },
});
