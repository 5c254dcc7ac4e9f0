// The logging and checking macros. A log call's first argument names the operator, and is dropped.
#pragma once

#include "report.h"
#include "types.h"

#define OPBASE_API  // which marks what CANN's shared libraries export

#define TILESCOPE_LOG(level, ...) ::tilescope::host::Log(level, {__FILE__, __LINE__}, {__VA_ARGS__})
// Each OP_LOGE_FOR_INVALID_... that an operator uses is defined as this.
#define TILESCOPE_LOG_LIST(subject, op, ...) ::tilescope::host::LogList({__FILE__, __LINE__}, subject, {__VA_ARGS__})

#define OP_LOGD(op, ...) TILESCOPE_LOG('D', __VA_ARGS__)
#define OP_LOGI(op, ...) TILESCOPE_LOG('I', __VA_ARGS__)
#define OP_LOGW(op, ...) TILESCOPE_LOG('W', __VA_ARGS__)
#define OP_LOGE(op, ...) TILESCOPE_LOG('E', __VA_ARGS__)
#define OP_EVENT OP_LOGI
#define OP_LOGE_WITHOUT_REPORT OP_LOGE
#define OPS_LOG_D OP_LOGD
#define OPS_LOG_I OP_LOGI
#define OPS_LOG_W OP_LOGW
#define OPS_LOG_E OP_LOGE
#define OPS_REPORT_VECTOR_INNER_ERR OP_LOGE
#define VECTOR_INNER_ERR_REPORT_TILIING OP_LOGE
#define VECTOR_INNER_ERR_REPORT_TILING OP_LOGE
#define VECTOR_INFER_SHAPE_INNER_ERR_REPORT OP_LOGE
#define CUBE_INNER_ERR_REPORT OP_LOGE

#define ASC_CPU_LOG_DEBUG(...) TILESCOPE_LOG('D', __VA_ARGS__)
#define ASC_CPU_LOG_INFO(...) TILESCOPE_LOG('I', __VA_ARGS__)
#define ASC_CPU_LOG_WARNING(...) TILESCOPE_LOG('W', __VA_ARGS__)
#define ASC_CPU_LOG_ERROR(...) TILESCOPE_LOG('E', __VA_ARGS__)

// Plain statements, since operators write these both with and without a closing semicolon.
#define OP_CHECK_IF(condition, log, action) \
    if (condition) {                        \
        log;                                \
        action;                             \
    }
#define OP_TILING_CHECK OP_CHECK_IF
#define OPS_CHECK OP_CHECK_IF
#define OPS_ERR_IF OP_CHECK_IF
#define OP_LOGE_IF(condition, result, op, ...) OP_CHECK_IF(condition, OP_LOGE(op, __VA_ARGS__), return (result))

#define OPS_CHECK_NULL_WITH_CONTEXT_RET(context, pointer, result) \
    OP_CHECK_IF((pointer) == nullptr, OP_LOGE(context, "%s is null", #pointer), return (result))
#define OP_CHECK_NULL_WITH_CONTEXT(context, pointer) \
    OPS_CHECK_NULL_WITH_CONTEXT_RET(context, pointer, ::ge::GRAPH_FAILED)
#define OPS_CHECK_NULL_WITH_CONTEXT OP_CHECK_NULL_WITH_CONTEXT
#define OPS_LOG_E_IF_NULL OPS_CHECK_NULL_WITH_CONTEXT_RET

#define unlikely(condition) __builtin_expect(static_cast<bool>(condition), 0)
#define likely(condition) __builtin_expect(static_cast<bool>(condition), 1)
