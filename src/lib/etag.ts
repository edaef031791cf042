// A plan's ETag is its resource's, and after a `~` a digest of the images that its SSM parameters gave. A delete's plan
// has, after a `+`, whether the resource was paused.
const IMAGES = /~(\w+)/g;
const PAUSE = /\+(paused|unpaused)/;

export function withImages(etag: string, digest: string): string {
  return `${etag.slice(0, -1)}~${digest}"`;
}

export function withoutImages(etags: string): string {
  return etags.replace(IMAGES, "");
}

export function imageDigestsIn(etags: string): string[] {
  return [...etags.matchAll(IMAGES)].map(([, digest = ""]) => digest);
}

export function withPause(etag: string, isPaused: boolean): string {
  return `${etag.slice(0, -1)}+${isPaused ? "paused" : "unpaused"}"`;
}

/** Leaves the mark in place if it no longer holds, so that the ETag matches nothing. */
export function withoutPause(etag: string, isPaused: boolean): string {
  return etag.replace(PAUSE, (mark, was) => ((was === "paused") === isPaused ? "" : mark));
}
