/** A LevelDB log is blocks of records. Each record is a checksum (4 bytes), a length (2), a type (1) and its data. */
const BLOCK_BYTES = 32_768;
const HEADER_BYTES = 7;
const LAST_TYPE = 4;

const CRC32C = Uint32Array.from({ length: 256 }, (_, byte) => {
  let crc = byte;
  for (let bit = 0; bit < 8; bit++) crc = crc & 1 ? (crc >>> 1) ^ 0x82f63b78 : crc >>> 1;
  return crc;
});

/**
 * Whether LevelDB would skip records of this log, which it does without a word, and then deletes the log.
 * A last record that was cut short is no damage: its write was never acknowledged.
 */
export function isLogDamaged(log: Buffer): boolean {
  let at = 0;
  while (at + HEADER_BYTES <= log.length) {
    const blockEnd = at - (at % BLOCK_BYTES) + BLOCK_BYTES;
    if (at + HEADER_BYTES > blockEnd) {
      at = blockEnd;
      continue;
    }
    const type = log.readUInt8(at + 6);
    const end = at + HEADER_BYTES + log.readUInt16LE(at + 4);
    // A power cut can leave a file longer than what reached it, and filled up with zeros.
    if (type === 0) return log.subarray(at).some((byte) => byte !== 0);
    if (type > LAST_TYPE || end > blockEnd) return true;
    if (end > log.length) return false;
    if (checksum(log.subarray(at + 6, end)) !== log.readUInt32LE(at)) return true;
    at = end;
  }
  return false;
}

/** CRC-32C, rotated and offset as LevelDB stores it. */
function checksum(bytes: Buffer): number {
  const crc = ~bytes.reduce((sum, byte) => (CRC32C[(sum ^ byte) & 0xff] ?? 0) ^ (sum >>> 8), -1);
  return (((crc >>> 15) | (crc << 17)) + 0xa282ead8) >>> 0;
}
