# The library behind `report`, `replay` and the alerts of `run`. Link FORMAT_SOURCES with it.

REPORTS_SOURCES := $(wildcard reports/*.c reports/*/*.c)
REPORTS_LIBS    := -lcjson -ldw -lelf -liberty -lm
