# The library behind `report`, `replay` and the alerts of `run`. Link FORMAT_SOURCES with it.

REPORTS_SOURCES := $(wildcard reports/*.c reports/*/*.c)
# libc comes first: libiberty has obstacks too, which do not match the header in use.
REPORTS_LIBS    := -lcjson -ldw -lelf -lc -liberty -lz -lm

# The assembler embeds these, so the compiler cannot list them.
$(call objects,reports/html/assets.c) $(call sanitized_objects,reports/html/assets.c): \
    $(wildcard reports/html/page/*)

UNIT_TESTS      += reports
reports_SOURCES  = $(REPORTS_SOURCES) $(FORMAT_SOURCES)
reports_LIBS    := $(REPORTS_LIBS)

UNIT_TESTS    += words
words_SOURCES := reports/base/words.c reports/symbols/names.c
words_LIBS    := -liberty
