"""Tells the names of CANN's headers from those of a user's own.

CANN keeps its headers in its components' folders or marks them in their names, so those rules also hold for headers of
releases that are not known here. Where CANN is installed, it is asked too.
"""

import os
import re
from functools import cache
from pathlib import Path

_FOLDERS = (
    r"register|graph(_\w+)?|exe_graph|ge|external|acl\w*|opdev|nnopbase|hccl|hcomm?|toolchain|ascendc|dav_\w+",
    r"aicpu|metadef|mmpa|slog|msprof|cce|tikc\w+|experiment|pkg_inc|error_(codes|manager)|op_(common|frame|tiling)",
    r"tiling_base|kernel_tiling|base/(context_builder|registry)|common/util/error_manager",
    r"(adv|aicpu|basic|c|highlevel|host|micro|reg|simt|tensor)_api|api_check|reg_compute|runtime/(rts|runtime)",
    r"utils/(base|context|debug|log|std|stub|tiling)",
    r"(lib|tiling|impl)/\w+",
)
# In any folder.
_MARKED = (
    r"\w+_(intf|intf_impl|pub)",
    r"(acl|aclrtlaunch|asc|ascend_hal|ge|aicpu|hccl|mmpa|__clang_cce)_\w+",
    r"(op_\w+|tiling\w*|infer_\w+|kernel_run)_context(_builder)?",
    r"op_(def\w*|\w+_registry|log|const)|tilingdata_base|platform_(ascendc\w*|info\w*)",
    r"kernel_(operator|struct|utils|vec|basic|cube|reg|simt|micro|prof|macros|check|process|pop)(_\w+)?",
    r"kernel_(tensor_impl|tbuf\w*|tpipe\w*|tque\w*|kfc|(fp|bf|hif)\d\w*)",
)
_FILES = (
    r"lib/\w+_api",
    r"tiling/(\w+_(api|base|registry)|template_argument)",
    r"platform/(platform_\w+|soc_spec)",
    r"runtime/(\w+_context|continuous_vector|runtime_attrs|\w*shape|storage_\w+|tensor\w*|rt\w*)",
    r"runtime/(base|context|dev|event|kernel|mem|stream)",
    r"(base|log|err|error)/(\w*log|\w+_err(or)?|err(or)?_\w+)",
    r"(op_host/|op_kernel/)?util/(\w+_utils?|fp16|bfloat16|op_\w+_def)",
    r"utils/(\w*math_util|common_types|type_utils)",
    r"(\.\./)+inc/(platform\w*|\w+_utils?)",
    r"op_(host|kernel)/(\w+_utils?|tiling_\w+_registry|tiling_base\w*)",
    r"(impl/)?kernel_(api|base|base_types|common|event|log|scalar|tensor|type|vectorized)",
    r"(op|ops|op_tiling|infershape\w*|error|platform|runtime2)_utils?",
    r"acl|securec\w*|tikicpulib|cpu_debug_launch|tiling_api|template_argument|stub_(def|fun|reg)",
    rf"(\w+/)*({'|'.join(_MARKED)})",
)
_VENDOR = re.compile(rf"({'|'.join(_FOLDERS)})/.+|({'|'.join(_FILES)})\.h")
_LIBRARY = re.compile(r"(\w+/)?atvoss/.+")  # which has no stand-in: a user brings their own copy
# The folders of an installed CANN that its own builds search.
_SEARCHED = (
    *("include", "include/*", "pkg_inc", "pkg_inc/*"),
    *("*/asc/include", "*/asc/include/*", "*/ascendc/include/*", "*/tikcpp/tikcfw", "*/tikcpp/tikcfw/*"),
)


def is_vendors(name: str) -> bool:
    return bool(_VENDOR.fullmatch(name) or _LIBRARY.fullmatch(name)) or _is_installed(name)


def is_of_toolkit(name: str) -> bool:
    return bool(_VENDOR.fullmatch(name)) and not _LIBRARY.fullmatch(name)


def _is_installed(name: str) -> bool:
    """A bare name of one word, such as types.h, is as likely the user's."""
    home = os.environ.get("ASCEND_HOME_PATH") or os.environ.get("ASCEND_TOOLKIT_HOME")
    if not home or not re.fullmatch(r"\w.*[/_].*\.h", name):
        return False
    return any((folder / name).is_file() for folder in _searched_under(home))


@cache
def _searched_under(home: str) -> list[Path]:
    return [folder for pattern in _SEARCHED for folder in Path(home).glob(pattern) if folder.is_dir()]
