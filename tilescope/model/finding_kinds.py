"""Every kind of finding, in one table. docs/findings.md says when each arises."""

from typing import Literal, NamedTuple

Severity = Literal["error", "doubt", "warning", "note"]
SEVERITIES: tuple[Severity, ...] = ("error", "doubt", "warning", "note")
Topic = Literal["memory", "address", "value", "rule", "stop", "waste"]


class FindingKind(NamedTuple):
    name: str
    severity: Severity  # at worst
    topic: Topic
    title: str
    advice: str  # the usual one; a finding may have better
    needs_values: bool = False  # a run without values cannot rule it out


# fmt: off
_KINDS = (
    FindingKind("ub_overflow", "error", "memory", "The buffers do not fit in UB",
        "Shorten the tile, or make the host's budget count every buffer, both halves of a double one included."),
    FindingKind("cube_overflow", "error", "memory", "The buffers do not fit in a Cube core's memory",
        "Make the base block smaller, hold fewer of them in L1, or give up a double buffer."),
    FindingKind("buffer_overrun", "error", "address", "An access leaves its buffer",
        "Keep every length, tails and padding included, within the length that sizes the buffer."),
    FindingKind("read_out_of_bounds", "error", "address", "A read leaves its tensor",
        "Check this transfer's length against what is left of the tensor: "
        "a padded or full length may stand for the real one."),
    FindingKind("write_out_of_bounds", "error", "address", "A write leaves its tensor",
        "Check this transfer's length against what is left of the tensor: "
        "a padded or full length may stand for the real one."),
    FindingKind("unwritten_output", "error", "address", "Part of an output is never written",
        "Make each core's tile count and tail add up to its share, and the shares to the whole tensor."),
    FindingKind("write_overlap", "error", "address", "Two cores write the same elements",
        "Make each core stop where the next one starts: its tiles must add up to exactly its share. "
        "Where cores add to one total, their stores must be atomic."),
    FindingKind("uninitialised_read", "error", "value", "A result comes from memory that nothing wrote",
        "Fill or load all that the computation reads, padding included, before it is used.", needs_values=True),
    FindingKind("wrong_output", "error", "value", "The output is wrong",
        "Mend the other errors first, then step through this tile and compare its sources with the definition's.",
        needs_values=True),
    FindingKind("missing_sync", "error", "rule", "A wait is missing",
        "Pass the buffer through a queue of the right position, or set and wait for a flag between them.",
        needs_values=True),
    FindingKind("thread_race", "error", "rule", "Two threads race for an element",
        "Give each element to one thread, update it atomically, or put asc_syncthreads between the two accesses.",
        needs_values=True),
    FindingKind("truncated_copy", "error", "rule", "A copy drops the end of its count",
        "Copy the tail with DataCopyPad, which moves exact bytes.", needs_values=True),
    FindingKind("queue_misuse", "error", "rule", "A queue or a flag is misused",
        "Pair each allocation with a free, and each dequeue or wait with an enqueue or a set before it."),
    FindingKind("oversized_padding", "error", "rule", "A copy asks for too much padding",
        "Pad only to the next 32-byte block, or choose a shape whose last tile is nearly full."),
    FindingKind("too_many_bursts", "error", "rule", "A copy has too many bursts",
        "Split the copy into several calls, or join its bursts into longer ones."),
    FindingKind("misaligned_ub", "error", "rule", "A UB address is not aligned",
        "Start every operand at a whole number of 32-byte blocks from its buffer's start."),
    FindingKind("unsupported_copy", "error", "rule", "The chip has no such copy",
        "Make each burst a call of its own."),
    FindingKind("unsupported_call", "error", "rule", "The chip has no such call",
        "Use a dtype and a mode that this chip has, casting to them and back if need be."),
    FindingKind("device_rule", "error", "rule", "A rule of the device is broken",
        "Keep to the constraints on the call's reference page."),
    FindingKind("illegal_matmul_tiling", "error", "rule", "The matmul's tiling breaks a rule",
        "Leave the fields as GetTiling gives them, and steer it with its setters."),
    FindingKind("not_device_code", "error", "rule", "The device's compiler refuses this",
        "Write it with the types and calls that Ascend C has."),
    FindingKind("integer_overflow", "error", "rule", "A number does not fit its type",
        "Keep sizes, offsets and their products in 64-bit integers, or split the call."),
    FindingKind("too_many_blocks", "error", "rule", "The launch has too many blocks",
        "Launch one block for each core, and let each loop over its share of the tiles."),
    FindingKind("undeclared_key", "error", "rule", "The tiling key has no kernel",
        "Declare this key for the kernel, or make the tiling set one that is declared."),
    FindingKind("undefined_behaviour", "error", "rule", "The kernel's behaviour is undefined",
        "Keep the tile counts within the shape; what is shown past that point is a guess."),
    FindingKind("operator_error", "error", "rule", "The operator's own code fails",
        "Mend the operator, or make its tiling refuse this case."),
    FindingKind("host_error", "error", "rule", "A call of ACL is wrong",
        "Check the call's sizes and addresses, and the status that it returns."),
    FindingKind("program_fails", "error", "rule", "The program itself fails",
        "See what it printed, and mend the other errors first."),
    FindingKind("crash", "error", "stop", "The kernel crashes",
        "Mend this line, or make the tiling refuse the case."),
    FindingKind("hang", "error", "stop", "The kernel does not end",
        "Check the loop's bound, and that every core reaches every barrier."),
    FindingKind("depends_on_matmul_plan", "doubt", "rule", "The result depends on the matmul's plan",
        "Fix the plan on the host (SetSingleShape, SetFixSplit, SetTraverse), make the kernel follow any plan, "
        "or give the device's own with --matmul-plan."),
    FindingKind("inexact_output", "warning", "rule", "The output differs a little",
        "If that is meant, state a tolerance, or the inputs' domain. A tolerance of 0 asks for equal bits."),
    FindingKind("depends_on_tiling", "warning", "rule", "The output depends on the tiling",
        "Look for a total that starts again in each tile or on each core, and for a tail or padding that takes part. "
        "Compare the two cases, or give the operator a definition to learn which is right."),
    FindingKind("wrong_inferred_shape", "warning", "rule", "InferShape disagrees with the definition",
        "An aclnn call does not mind, but graph mode allocates the output from it. Work out the real shape there."),
    FindingKind("rounded_tail", "warning", "rule", "A whole-block copy passes a tensor's end",
        "That is harmless in a tensor of its own, but not in a view of a larger one. "
        "DataCopyPad can move exact bytes."),
    FindingKind("shared_cache_line", "warning", "rule", "Cores share a cache line",
        "Give each core a multiple of 64 B, or store from UB with a copy."),
    FindingKind("idle_cores", "warning", "waste", "Cores are idle",
        "See which unit the plan deals to cores, and try a shape with more of them."),
    FindingKind("imbalance", "warning", "waste", "The cores' shares are uneven",
        "Try a shape whose units of work divide evenly between the cores."),
    FindingKind("tiny_transfers", "warning", "waste", "The transfers are tiny",
        "Each transfer has a fixed cost. Try longer rows, or a shape whose mode joins many rows into one transfer."),
    FindingKind("unaligned_transfers", "warning", "waste", "Transfers start inside a block",
        "Try rows that are a whole number of 32-byte blocks; 512 B is better still."),
    FindingKind("tiny_tail", "warning", "waste", "A tail is tiny",
        "The shape is just past a multiple of the tile or share. Try a slightly smaller one, or another UB budget."),
    FindingKind("empty_ub", "warning", "waste", "UB is mostly empty",
        "Fuller tiles would mean fewer transfers. Try a shape whose rows fit a tile more closely."),
    FindingKind("refetched_data", "warning", "waste", "Data is fetched again and again",
        "Data that several tiles share could stay in UB. Try a shape or axis order that keeps it resident."),
    FindingKind("unused_data", "warning", "waste", "Most of what is loaded is not used",
        "Each tile loads the whole span between the elements that it needs. Try shrinking in smaller steps."),
    FindingKind("large_offsets", "note", "waste", "Offsets pass 32 bits",
        "Keep offsets and their products in 64-bit integers, on the host and in the kernel."),
)
# fmt: on
KINDS = {kind.name: kind for kind in _KINDS}


def _about(topic: Topic) -> tuple[str, ...]:
    return tuple(kind.name for kind in _KINDS if kind.topic == topic)


ADDRESS_FAULTS, VALUE_FAULTS, STOPPING_FAULTS = _about("address"), _about("value"), _about("stop")
FAULTS = ("ub_overflow", *ADDRESS_FAULTS, *VALUE_FAULTS)  # the eight that a record lists
NEED_VALUES = tuple(kind.name for kind in _KINDS if kind.needs_values)
