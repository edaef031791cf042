import type { Io } from "./terminal.ts";

/** This process's streams, prepared for a command line tool. */
export function processIo(): Io {
  // The SDK's notice about future Node versions is for whoever chooses its version, which is us.
  process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= "true";
  for (const stream of [process.stdout, process.stderr]) {
    stream.on("error", (error: NodeJS.ErrnoException) => {
      // A reader such as `head` left early. That must not abandon an apply halfway.
      if (error.code !== "EPIPE") throw error;
    });
  }
  return process;
}

/** Resolves at the first Ctrl-C or SIGTERM. A second one ends the process at once, as usual. */
export function untilInterrupted(): Promise<void> {
  return new Promise((resolve) => {
    const stop = (): void => {
      process.off("SIGINT", stop).off("SIGTERM", stop);
      resolve();
    };
    process.on("SIGINT", stop).on("SIGTERM", stop);
  });
}
