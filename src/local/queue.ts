// A standard SQS queue, with what AWS warns of: no order, and some messages twice.
import { createHash } from "node:crypto";
import { keepLatest } from "./limits.ts";
import type { QueueManifest } from "./manifest.ts";
import type { Usage } from "./usage.ts";

/** Every message with this number is stored twice. Counting, unlike chance, lets a run be repeated. */
const DOUBLED_EVERY = 25;

export interface QueuedMessage {
  id: string;
  body: string;
  md5: string;
  sentAt: number;
  receives: number;
}

export interface Received extends QueuedMessage {
  receipt: string;
}

export interface QueueOptions {
  declared: QueueManifest;
  usage: Usage;
  newId(): string;
  /** There is something to receive. */
  onVisible(): void;
  onDeadLetter(message: QueuedMessage): void;
}

export class Queue {
  /** The latest 1,000. */
  readonly deadLetters: QueuedMessage[] = [];
  private readonly options: QueueOptions;
  private readonly visible: QueuedMessage[] = [];
  private readonly hidden = new Map<string, NodeJS.Timeout>();
  private readonly counts = { sends: 0, receives: 0, receipts: 0 };
  private closed = false;

  constructor(options: QueueOptions) {
    this.options = options;
  }

  get hasVisible(): boolean {
    return this.visible.length > 0;
  }

  /** Those that wait, and those that have been received and not deleted. */
  get size(): number {
    return this.visible.length + this.hidden.size;
  }

  send(body: string): void {
    if (this.closed) return;
    const { newId, usage, onVisible } = this.options;
    const md5 = createHash("md5").update(body).digest("hex");
    const message = { id: newId(), body, md5, sentAt: Date.now(), receives: 0 };
    usage.queueRequests += 1;
    this.visible.push(message);
    if (++this.counts.sends % DOUBLED_EVERY === 0) this.visible.push(message);
    onVisible();
  }

  /** Takes the oldest and the newest by turns. */
  receive(most: number): Received[] {
    this.options.usage.queueRequests += 1;
    const taken = ++this.counts.receives % 2 ? this.visible.splice(0, most) : this.visible.splice(-most).reverse();
    return taken.map((message) => this.hide({ ...message, receives: message.receives + 1 }));
  }

  /** A receipt whose timeout has passed deletes nothing, and is no error. */
  delete(receipts: readonly string[]): void {
    if (receipts.length > 0) this.options.usage.queueRequests += 1;
    for (const receipt of receipts) {
      clearTimeout(this.hidden.get(receipt));
      this.hidden.delete(receipt);
    }
  }

  close(): void {
    this.closed = true;
    this.visible.length = 0;
    this.delete([...this.hidden.keys()]);
  }

  private hide(message: QueuedMessage): Received {
    const { declared, onVisible, onDeadLetter } = this.options;
    const receipt = `${message.id}/${++this.counts.receipts}`;
    const comeBack = (): void => {
      this.hidden.delete(receipt);
      if (message.receives < declared.maxReceives) {
        this.visible.push(message);
        onVisible();
      } else {
        keepLatest(this.deadLetters, message, 1000);
        onDeadLetter(message);
      }
    };
    this.hidden.set(receipt, setTimeout(comeBack, declared.visibilitySeconds * 1000));
    return { ...message, receipt };
  }
}
