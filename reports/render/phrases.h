/* How the parts of a trace are put into words, in every format. */
#ifndef NT_PHRASES_H
#define NT_PHRASES_H

#include "reports/report.h"
#include "reports/symbols/places.h"

nt_phrase nt_say_moment(nt_moment moment);         /* step 12 (the program's 40012), forward */
nt_phrase nt_say_shape(const nt_operand *operand); /* fp16 [8,64] */
nt_phrase nt_say_range(const nt_scan *scan);       /* -3.1 to 212; may be empty */
nt_phrase nt_say_non_finite(const nt_scan *scan, nt_kinds of); /* 3 +Inf of 512, first at [2,5] */
nt_phrase nt_say_headline(const nt_finding *finding);          /* softmax overflowed fp16 */
nt_phrase nt_say_note(const nt_note *note);

#endif
