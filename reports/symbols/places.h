/* Puts a frame or a site into words. */
#ifndef NT_PLACES_H
#define NT_PLACES_H

#include "reports/base/words.h"
#include "reports/trace/process.h"

nt_phrase nt_say_frame(const nt_frame *frame); /* train.cu:28, or with no line: main in train */
nt_phrase nt_say_place(const nt_site *site);   /* its source; empty if it has none */
nt_phrase nt_say_site(const nt_site *site);    /* softmax (train.cu:29) */
nt_phrase nt_say_site_in_module(const nt_site *site); /* aten::mm (train.py:29) in head */
nt_phrase nt_say_module(const char *module);

#endif
