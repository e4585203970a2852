/* What a kernel's mangled name says about its parameters. */
#ifndef NT_SIGNATURE_H
#define NT_SIGNATURE_H

#include "kernels/format.h"

typedef enum {
    NT_PARAMETER_OPAQUE, /* a struct or an integer, which may hold pointers */
    NT_PARAMETER_NUMBER,
    NT_PARAMETER_POINTER,
    NT_PARAMETER_TABLE, /* a pointer to pointers */
} nt_parameter_kind;

typedef struct {
    nt_parameter_kind kind;
    nt_format format; /* of the number, or of what is pointed to; may be none */
    bool read_only;
    bool carrier; /* a vector type that is often used to move data of another format */
} nt_parameter_type;

/* Fills `count` types. All are opaque unless the name gives just that many parameters. */
void nt_signature_read(const char *mangled, nt_parameter_type *types, unsigned count);

#endif
