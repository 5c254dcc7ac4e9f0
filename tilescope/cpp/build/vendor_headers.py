"""Tells the names of CANN's headers from those of a user's own."""

import re

_FOLDERS = (
    r"register|graph|exe_graph|ge|external|acl|aclnn|opdev|hccl|toolchain|ascendc|dav_\w+",
    r"op_common|op_frame|tiling_base|kernel_tiling|base/(context_builder|registry)",
    r"(adv|aicpu|basic|c|highlevel|host|micro|reg|simt|tensor)_api",
    r"utils/(base|context|debug|log|std|tiling)",
    r"(lib|tiling|impl)/\w+",
)
_FILES = (
    r"lib/\w+_(intf|api)",
    r"tiling/(\w+_(api|base|registry)|template_argument)",
    r"platform/(platform_\w+|soc_spec)",
    r"runtime/(\w+_context|continuous_vector|runtime_attrs|\w*shape|tensor|rt\w*)",
    r"(log|err|error)/(\w*log|\w+_err(or)?|error_\w+)",
    r"(op_host/|op_kernel/)?util/(\w+_utils?|fp16|bfloat16|op_\w+_def)",
    r"utils/(\w*math_util|common_types|type_utils)",
    r"(\.\./)+inc/(platform\w*|\w+_utils?)",
    r"op_(host|kernel)/(\w+_utils?|tiling_\w+_registry|tiling_base\w*)",
    r"(impl/)?kernel_(operator|struct|utils|vec|basic|cube|reg|simt|micro|prof|macros|check|process|pop)(_\w+)?",
    r"(impl/)?kernel_(api|base|base_types|common|event|kfc|log|scalar|tensor|tensor_impl|tbuf\w*|tpipe\w*|tque\w*|type)",
    r"(op|ops|op_tiling|infershape\w*|error|platform|runtime2)_utils?",
    r"securec|tikicpulib|cpu_debug_launch|aclrtlaunch_\w+|tiling_api|platform_ascendc|platform_info|op_const|[ad]log_pub",
)
_VENDOR = re.compile(rf"({'|'.join(_FOLDERS)})/.+|({'|'.join(_FILES)})\.h")
_LIBRARY = re.compile(r"(\w+/)?atvoss/.+")  # which has no stand-in: a user brings their own copy


def is_vendors(name: str) -> bool:
    return is_of_toolkit(name) or bool(_LIBRARY.fullmatch(name))


def is_of_toolkit(name: str) -> bool:
    return bool(_VENDOR.fullmatch(name)) and not _LIBRARY.fullmatch(name)
