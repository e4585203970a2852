/* The functions behind nantrace.h. */
#include <errno.h>

#include "tracer/checker/inspection.h"
#include "tracer/core/lock.h"
#include "tracer/core/names.h"
#include "tracer/core/regions.h"
#include "tracer/core/tracer.h"
#include "tracer/include/nantrace.h"
#include "tracer/recorder/queue.h"

static const nt_format formats[] = {
    [NANTRACE_FP16] = NT_FP16,         [NANTRACE_BF16] = NT_BF16,
    [NANTRACE_FP32] = NT_FP32,         [NANTRACE_FP64] = NT_FP64,
    [NANTRACE_FP8_E4M3] = NT_FP8_E4M3, [NANTRACE_FP8_E5M2] = NT_FP8_E5M2,
    [NANTRACE_INTEGER] = NT_UINT8,
};

static const nt_role roles[] = {
    [NANTRACE_NO_ROLE] = NT_NO_ROLE,
    [NANTRACE_LOSS] = NT_ROLE_LOSS,
    [NANTRACE_PARAMETER] = NT_ROLE_PARAMETER,
    [NANTRACE_GRADIENT] = NT_ROLE_GRADIENT,
    [NANTRACE_OPTIMIZER_STATE] = NT_ROLE_OPTIMIZER_STATE,
    [NANTRACE_MODULE_BUFFER] = NT_ROLE_MODULE_BUFFER,
};

static const char *shown(const char *name)
{
    return name ? name : "(unnamed)";
}

static bool are_known(const char *name, nantrace_format format, nantrace_role role)
{
    if ((size_t)format < NT_COUNT(formats) && formats[format] && (size_t)role < NT_COUNT(roles))
        return true;
    nt_tracer_warn("tensor \"%s\" is ignored: format %d or role %d is none of those in nantrace.h",
                   shown(name), format, role);
    return false;
}

/* The tensor's length in bytes, or 0 if it is empty or its shape is nonsense. */
static uint64_t take_shape(nt_declaration *declaration, int rank, const int64_t *sizes)
{
    bool valid = rank >= 0 && rank <= NT_OPERAND_RANK && (sizes || rank == 0);
    uint64_t bytes = nt_format_bytes(declaration->format);
    for (int i = 0; valid && i < rank; i++) {
        valid = sizes[i] >= 0 && !__builtin_mul_overflow(bytes, sizes[i], &bytes);
        declaration->sizes[declaration->rank++] = sizes[i];
    }
    if (!valid)
        nt_tracer_warn("tensor \"%s\" is ignored: give it 0 to %d sizes, none of them negative",
                       shown(declaration->name), NT_OPERAND_RANK);
    return valid ? bytes : 0;
}

static void declare(const nt_declaration *declaration, uint64_t address, uint64_t bytes)
{
    nt_lock();
    nt_buffer *buffer = nt_buffer_at(address);
    bool fits = buffer && bytes <= nt_buffer_end(buffer, address) - address;
    if (fits)
        nt_region_declare(buffer, (nt_span){address, address + bytes}, declaration);
    nt_unlock();
    if (!fits)
        nt_tracer_warn("tensor \"%s\" is ignored: its %llu bytes do not lie in one live CUDA "
                       "allocation; check its address and sizes",
                       shown(declaration->name), (unsigned long long)bytes);
}

static void api_tensor(const char *name, const void *data, nantrace_format format,
                       nantrace_role role, int rank, const int64_t *sizes)
{
    int saved_errno = errno;
    if (nt_tracer_start() && are_known(name, format, role)) {
        nt_declaration declaration = {
            .name = nt_name(name), .format = formats[format], .role = roles[role]};
        uint64_t bytes = take_shape(&declaration, rank, sizes);
        if (bytes)
            declare(&declaration, (uintptr_t)data, bytes);
    }
    errno = saved_errno;
}

static void api_forget(const void *data)
{
    nt_lock();
    nt_buffer *buffer = nt_buffer_at((uintptr_t)data);
    if (buffer)
        nt_region_withdraw(buffer, (uintptr_t)data);
    nt_unlock();
}

static void api_step(int64_t number)
{
    int saved_errno = errno;
    nt_inspection_mark_step(&(nt_step_mark){number, .numbered = true, .marked = true});
    errno = saved_errno;
}

static void check(nt_operand *operand, const void *caller, CUstream stream)
{
    const char *name = operand->role == NT_ROLE_LOSS ? "nantrace_loss" : "nantrace_check";
    nt_inspection inspection;
    if (!nt_inspection_open(&inspection, NT_SOURCE_API, name, caller, stream))
        return;
    operand->on_host = !stream;
    operand->asserted = true;
    operand->unscanned = !nt_format_is_float(operand->format);
    nt_op_add(inspection.op, operand);
    nt_inspection_before(&inspection);
    nt_inspection_close(&inspection, true);
}

static void api_check(const char *name, const void *data, nantrace_format format,
                      nantrace_role role, int64_t count, void *stream)
{
    int saved_errno = errno;
    if (nt_tracer_admits_op() && are_known(name, format, role) && data) {
        nt_operand operand =
            nt_operand_flat("data", NT_READ, (uintptr_t)data, formats[format], count);
        operand.name = nt_name(name);
        operand.role = roles[role];
        CUstream handle = stream ? stream : CU_STREAM_LEGACY;
        check(&operand, __builtin_return_address(0), stream == NANTRACE_HOST ? NULL : handle);
    }
    errno = saved_errno;
}

static void api_pause(int paused)
{
    int saved_errno = errno;
    nt_tracer_pause(paused);
    errno = saved_errno;
}

NT_EXPORT extern const nantrace_api nantrace_api_v1;
const nantrace_api nantrace_api_v1 = {api_tensor, api_forget, api_step, api_check, api_pause};
