# The library behind `report`, `replay` and the alerts of `run`. Link FORMAT_SOURCES with it.

REPORTS_SOURCES := $(wildcard reports/*.c reports/*/*.c)
REPORTS_LIBS    := -lcjson -ldw -lelf -liberty -lm

UNIT_TESTS      += reports
reports_SOURCES  = $(REPORTS_SOURCES) $(FORMAT_SOURCES)
reports_LIBS    := $(REPORTS_LIBS)

UNIT_TESTS    += words
words_SOURCES := reports/base/words.c reports/symbols/names.c
words_LIBS    := -liberty
