/* Short texts, passed by value, and making a stranger's text safe to show. */
#include "reports/base/words.h"

#include <fnmatch.h>
#include <inttypes.h>

#include "reports/base/containers.h"

#define REPLACEMENT "\xef\xbf\xbd"

nt_phrase nt_vsay(const char *format, va_list arguments)
{
    nt_phrase phrase;
    if (vsnprintf(phrase.text, sizeof phrase.text, format, arguments) < 0)
        phrase.text[0] = '\0';
    return phrase;
}

nt_phrase nt_say(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    nt_phrase phrase = nt_vsay(format, arguments);
    va_end(arguments);
    return phrase;
}

void nt_add(nt_phrase *phrase, const char *separator, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    nt_phrase added = nt_vsay(format, arguments);
    va_end(arguments);
    *phrase = nt_say("%s%s%s", phrase->text, phrase->text[0] ? separator : "", added.text);
}

nt_phrase nt_say_number(double value)
{
    if (!isfinite(value))
        return nt_say_kinds(1U << nt_kind_of(value));
    if (fabs(value) >= 999.5 && fabs(value) < 1e5)
        return nt_say("%.0f", value);

    nt_phrase number = nt_say("%.3g", value);
    char *exponent = strchr(number.text, 'e');
    if (!exponent)
        return number;
    *exponent = '\0';
    return nt_say("%se%ld", number.text, strtol(exponent + 1, NULL, 10));
}

nt_phrase nt_say_count(uint64_t count)
{
    if (count < 1000)
        return nt_say("%" PRIu64, count);
    return nt_say("%s,%03" PRIu64, nt_say_count(count / 1000).text, count % 1000);
}

nt_phrase nt_say_counted(uint64_t count, const char *noun)
{
    return nt_say("%s %s%s", nt_say_count(count).text, noun, count == 1 ? "" : "s");
}

nt_phrase nt_say_kinds(nt_kinds kinds)
{
    static const char *const names[] = {
        [NT_NAN] = "NaN", [NT_POS_INF] = "+Inf", [NT_NEG_INF] = "-Inf"};
    nt_phrase phrase = {""};
    for (int kind = 0; kind < NT_KIND_COUNT; kind++) {
        if (kinds & 1U << kind)
            nt_add(&phrase, kinds >> (kind + 1) ? ", " : " and ", "%s", names[kind]);
    }
    return phrase;
}

/* The length of the character at `text`, or 0 if it is not valid UTF-8. */
static size_t decode(const char *text, uint32_t *code)
{
    static const uint32_t least[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    const unsigned char *bytes = (const unsigned char *)text;
    *code = bytes[0];
    if (bytes[0] < 0x80)
        return 1;
    if (bytes[0] < 0xc0 || bytes[0] >= 0xf8)
        return 0;

    size_t length = bytes[0] < 0xe0 ? 2 : bytes[0] < 0xf0 ? 3 : 4;
    *code &= 0x7fU >> length;
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        *code = *code << 6 | (bytes[i] & 0x3f);
    }
    bool surrogate = *code >= 0xd800 && *code <= 0xdfff;
    return *code < least[length] || *code > 0x10ffff || surrogate ? 0 : length;
}

char *nt_valid_utf8(const char *text)
{
    char *copy = xmalloc(strlen(text) * strlen(REPLACEMENT) + 1);
    char *end = copy;
    while (*text) {
        uint32_t code;
        size_t length = decode(text, &code);
        end = length ? mempcpy(end, text, length) : stpcpy(end, REPLACEMENT);
        text += length ? length : 1;
    }
    *end = '\0';
    return copy;
}

static bool steers_terminal(uint32_t code)
{
    bool control = code < 0x20 || (code >= 0x7f && code < 0xa0);
    bool layout = (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
    return control || layout;
}

nt_phrase nt_printable(const char *text)
{
    nt_phrase phrase;
    char *end = phrase.text;
    const char *last = phrase.text + sizeof phrase.text - sizeof "\\u2028";
    while (*text && end <= last) {
        uint32_t code;
        size_t length = decode(text, &code);
        if (!length)
            end = stpcpy(end, REPLACEMENT);
        else if (code == '\t')
            *end++ = ' ';
        else if (steers_terminal(code))
            end = stpcpy(end, nt_say(code < 0x100 ? "\\x%02x" : "\\u%04x", code).text);
        else
            end = mempcpy(end, text, length);
        text += length ? length : 1;
    }
    *end = '\0';
    return phrase;
}

bool nt_fail(nt_error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    nt_phrase message = nt_printable(nt_vsay(format, arguments).text);
    va_end(arguments);
    snprintf(error->message, sizeof error->message, "%s", message.text);
    return false;
}

bool nt_starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool nt_matches(const char *text, const char *const *globs, size_t count)
{
    for (size_t i = 0; text && i < count; i++) {
        if (fnmatch(globs[i], text, 0) == 0)
            return true;
    }
    return false;
}
