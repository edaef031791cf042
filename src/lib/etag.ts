// A plan's ETag is its resource's, and after a `~` a digest of the images that its SSM parameters gave.
const MARK = /~(\w+)/g;

export function withImages(etag: string, digest: string): string {
  return `${etag.slice(0, -1)}~${digest}"`;
}

export function withoutImages(etags: string): string {
  return etags.replace(MARK, "");
}

export function imageDigestsIn(etags: string): string[] {
  return [...etags.matchAll(MARK)].map(([, digest = ""]) => digest);
}
