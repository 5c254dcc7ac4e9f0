"""What to try for each fault that only a run can see."""

ADVICE = {
    "buffer_overrun": "Keep every length, tails and padding included, within the length that sizes the buffer.",
    "crash": "Mend this line, or make the tiling refuse the case.",
    "hang": "Check the loop's bound, and that every core reaches every barrier.",
    "integer_overflow": "Keep sizes, offsets and their products in 64-bit integers, or split the call.",
    "misaligned_ub": "Start every operand at a whole number of 32-byte blocks from its buffer's start.",
    "missing_sync": "Pass the buffer through a queue of the right position, or set and wait for a flag between them.",
    "queue_misuse": "Pair each allocation with a free, and each dequeue or wait with an enqueue or a set before it.",
    "too_many_blocks": "Launch one block for each core, and let each loop over its share of the tiles.",
    "truncated_copy": "Copy the tail with DataCopyPad, which moves exact bytes.",
    "undeclared_key": "Declare this key for the kernel, or make the tiling set one that is declared.",
    "uninitialised_read": "Fill or load all that the computation reads, padding included, before it is used.",
}
