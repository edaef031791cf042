// Runs one of our rollouts in a thread, where the fake clock leaves the other runs and OpenTofu's simulator alone.
import { parentPort, workerData } from "node:worker_threads";
import { runOurs } from "./sections/rollout/ours.ts";

parentPort?.postMessage(await runOurs(workerData));
