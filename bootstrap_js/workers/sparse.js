// The snapshot's file form. Half of Python's memory is zeros, which the worker need not wait for.

const BLOCK = 65536;

/** Its length, a byte for each block that says whether it is kept, and the kept blocks. @param {Uint8Array} memory @returns {Uint8Array[]} */
export function pack(memory) {
  const blocks = Array.from({ length: Math.ceil(memory.length / BLOCK) }, (_, index) => memory.subarray(index * BLOCK, (index + 1) * BLOCK));
  const kept = Uint8Array.from(blocks, (block) => Number(block.some(Boolean)));
  return [new Uint8Array(Uint32Array.of(memory.length).buffer), kept, ...blocks.filter((_, index) => kept[index])];
}

/** @param {ArrayBuffer} file */
export function unpack(file) {
  const memory = new Uint8Array(new Uint32Array(file, 0, 1)[0]);
  const kept = new Uint8Array(file, 4, Math.ceil(memory.length / BLOCK));
  let rest = new Uint8Array(file, 4 + kept.length);
  kept.forEach((isKept, index) => {
    if (!isKept) return;
    memory.set(rest.subarray(0, BLOCK), index * BLOCK);
    rest = rest.subarray(BLOCK);
  });
  return memory;
}
