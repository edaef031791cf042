/** Keeps values up to a total size, and drops those that were used longest ago. */
export class BoundedCache<Value> {
  private readonly maxSize: number;
  /** A Map keeps the order of insertion, so the least recently used comes first. */
  private readonly entries = new Map<string, { value: Value; size: number }>();
  private size = 0;

  constructor(maxSize: number) {
    this.maxSize = maxSize;
  }

  get(key: string): Value | undefined {
    const entry = this.entries.get(key);
    if (entry) this.set(key, entry.value, entry.size);
    return entry?.value;
  }

  set(key: string, value: Value, size: number): void {
    this.delete(key);
    if (size > this.maxSize) return;
    this.entries.set(key, { value, size });
    this.size += size;
    while (this.size > this.maxSize) {
      const [oldest = key] = this.entries.keys();
      this.delete(oldest);
    }
  }

  private delete(key: string): void {
    this.size -= this.entries.get(key)?.size ?? 0;
    this.entries.delete(key);
  }
}
