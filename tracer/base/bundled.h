/* The libraries that the shim loads for itself. The wheel carries copies under other names, so
 * that a program which wants its own never gets ours. */
#ifndef NT_BUNDLED_H
#define NT_BUNDLED_H

#ifndef NT_BUNDLED_PREFIX
#define NT_BUNDLED_PREFIX ""
#endif

#define NT_CJSON_LIBRARY  NT_BUNDLED_PREFIX "libcjson.so.1"
#define NT_UNWIND_LIBRARY NT_BUNDLED_PREFIX "libunwind.so.8"

#endif
