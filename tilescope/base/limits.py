"""Every limit on what a user may ask for."""

RANK = 32
CORES = 4096
BLOCKS = 65_535  # CANN's own limit on block_dim
UB_BYTES = 2**30
STATED_VALUES = 256  # of an input whose values are part of the case
TEXT_CHARACTERS = 2000  # of one typed value
UPLOAD_BYTES = 300 * 2**20  # also in .streamlit/config.toml; holds 2^26 float32 values
FILE_ROWS = 1_000_000
NESTING = 32  # of lists and objects in one row of a file
PASTED_CHARACTERS = 2**20

SCHEDULED_ELEMENTS = 2**56  # so that byte offsets and their sums stay inside int64
SIMULATED_ELEMENTS = 2**26  # in each tensor
SURVEYED_ELEMENTS = 2**18  # the same, by default, for each case of a file
SURVEYED_OWN_ELEMENTS = 2**22  # and for a case of the user's own operator, or with an edit
LISTED_TILES = 2**19  # of a kernel that is not known to be regular
ADVISED_ELEMENTS = 2**20  # and for each suggestion
ADVICE_SECONDS = 4  # for timing changes, and as long again for checking them
UNQUEUED_ELEMENTS = 2**20  # in all of a case's tensors; more wait their turn
MIDDLING_ELEMENTS = 2**24  # more wait in a queue of their own
KEPT_SECONDS = 120  # for which the last large run's tensors are kept
LISTED_TRANSFERS = 2**22
RECORDED_EVENTS = 2**21
PYTHON_EVENTS = 2**20  # of a plain kernel, whose events cost far more than those of C++
STALL_SECONDS = 3  # of CPU time in which one of its cores gets nowhere
FUNCTION_SECONDS = 10  # of CPU time, for any other call of a user's Python
DEFINED_ELEMENTS_A_SECOND = 2**16  # a definition gets that much longer, so that it may loop in Python
LOADING_SECONDS = 30  # for running a user's file, which may import a framework
SCRIPT_SECONDS = 300  # for a data script
PRINTED_CHARACTERS = 2**18
BUFFER_DEPTH = 1024
EDITED_UB_BYTES = 2**32

COMPILE_SECONDS = 300  # for one C++ file
BUILD_CACHE_BYTES = 2 * 2**30
TILING_SECONDS = 2  # of CPU time, for one call of a C++ tiling
TILING_MEMORY_BYTES = 2 * 2**30
LIST_TENSORS = 8  # in a dynamic input or output of a C++ operator
KERNEL_SECONDS = 10  # of CPU time, for one launch of a C++ kernel
ALLOCATION_BYTES = 2**31  # of one piece of a program's device memory
PROGRAM_SECONDS = 60  # for a program that the app runs
SCRATCH_FILES, SCRATCH_BYTES = 1000, 2**29  # that are copied of its folder for that
SHOWN_LAUNCHES = 16  # of one program, in the app
WORKERS = 8  # processes that run native code, kept alive at once
WORKER_MEMORY_BYTES = 8 * 2**30
WORKER_LINE_BYTES = 2**24
