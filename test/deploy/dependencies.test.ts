import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { dependencies } from "../../package.json";
import { installedSdk, type Lockfile, unpinnedSdk } from "../../scripts/sdk-pins.ts";

const lockfile: Lockfile = JSON.parse(readFileSync("package-lock.json", "utf8"));

test("osls, and every part of the SDK that it installs, is held to one version", () => {
  expect(dependencies.serverless).toMatch(/^npm:osls@\d+\.\d+\.\d+$/);
  expect(installedSdk(lockfile).join()).toContain("@aws-sdk/client-s3@");
  expect(unpinnedSdk(lockfile, dependencies), "Give these to `npm install --save-prod --save-exact`").toEqual([]);
});

test("those versions run on Node 20", () => {
  const tooNew = installedSdk(lockfile).filter((part) => {
    const { engines } = lockfile.packages[`node_modules/${part.slice(0, part.lastIndexOf("@"))}`] ?? {};
    return Number(/\d+/.exec(engines?.node ?? "0")) > 20;
  });
  expect(tooNew).toEqual([]);
});

test("a range, a nested copy and a part that is not named all count as unpinned", () => {
  const packages = {
    "node_modules/@aws-sdk/core": { version: "3.0.0" },
    "node_modules/serverless/node_modules/@aws-sdk/core": { version: "3.1.0" },
    "node_modules/@smithy/core": { version: "4.0.0" },
    "node_modules/@smithy/new": { version: "1.0.0" },
    "node_modules/@aws-sdk/client-ec2": { version: "3.0.0", dev: true },
  };
  expect(unpinnedSdk({ packages }, { "@aws-sdk/core": "3.0.0", "@smithy/core": "^4.0.0" })).toEqual([
    "@aws-sdk/core@3.1.0",
    "@smithy/core@4.0.0",
    "@smithy/new@1.0.0",
  ]);
});
