const BYTES = Array.from({ length: 256 }, (_, byte) => byte.toString(16).padStart(2, "0"));

function scramble(value: number): number {
  let bits = Math.imul(value ^ (value >>> 16), 0x21f0aaad);
  bits = Math.imul(bits ^ (bits >>> 15), 0x735a2d97);
  return (bits ^ (bits >>> 15)) >>> 0;
}

/** A number in [0, 1) that depends on the text alone. */
export function fractionOf(text: string): number {
  let hash = 0;
  for (let i = 0; i < text.length; i++) hash = scramble(hash + text.charCodeAt(i));
  return hash / 2 ** 32;
}

/** A scrambled counter. No value comes twice in 2^32 draws, so ids are unique without a check. */
export class Random {
  state: number;

  constructor(seed: number) {
    this.state = scramble(seed);
  }

  next(): number {
    this.state = (this.state + 0x9e3779b9) >>> 0;
    return scramble(this.state);
  }

  id(prefix: string): string {
    return `${prefix}-0${this.hex()}${this.hex()}`;
  }

  uuid(): string {
    const hex = this.hex() + this.hex() + this.hex() + this.hex();
    return `${hex.slice(0, 8)}-${hex.slice(8, 12)}-4${hex.slice(13, 16)}-a${hex.slice(17, 20)}-${hex.slice(20)}`;
  }

  private hex(): string {
    const bits = this.next();
    return `${BYTES[bits >>> 24]}${BYTES[(bits >>> 16) & 255]}${BYTES[(bits >>> 8) & 255]}${BYTES[bits & 255]}`;
  }
}
