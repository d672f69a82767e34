#include "scan/detect/unicode.h"

#include <pthread.h>
#include <stdatomic.h>
#include <unicode/uchar.h>
#include <unicode/ucnv.h>
#include <unicode/unorm2.h>
#include <unicode/uscript.h>
#include <unicode/ustring.h>
#include <unicode/utrans.h>

enum { UNITS_MAX = 64, CODE_BITS = 21 };

/* ICU's data is linked in, so these calls fail only for want of memory. */
static void must_succeed(UErrorCode status)
{
    if (U_FAILURE(status))
        abort();
}

static UChar windows_1252[256];

static void load_windows_1252(void)
{
    UErrorCode status = U_ZERO_ERROR;
    char bytes[COUNT(windows_1252)];
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (char)i;
    UConverter *converter = ucnv_open("windows-1252", &status);
    ucnv_toUChars(converter, windows_1252, COUNT(windows_1252), bytes, sizeof bytes, &status);
    ucnv_close(converter);
    must_succeed(status);
}

uint32_t slice_take_high(struct slice *slice)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    uint32_t code;
    size_t size = utf8_decode(slice->start, slice_length(*slice), &code);
    if (size) {
        slice->start += size;
        return code;
    }
    pthread_once(&once, load_windows_1252);
    return windows_1252[(unsigned char)*slice->start++];
}

void slice_add_utf8(struct buffer *out, struct slice slice)
{
    while (slice.start < slice.end)
        utf8_add(out, slice_take(&slice));
}

uint64_t slice_hash(struct slice slice)
{
    uint64_t hash = 0;
    while (slice.start < slice.end)
        hash = hash_add(hash, slice_take(&slice));
    return hash_finish(hash);
}

/* The vowel signs of Indic scripts are marks too, but they spell the word, so they stay. */
bool char_is_accent(uint32_t code)
{
    UChar32 c = (UChar32)code;
    if (code < 0x80)
        return false;
    if (u_hasBinaryProperty(c, UCHAR_DEFAULT_IGNORABLE_CODE_POINT))
        return true;
    return U_GET_GC_MASK(c) & U_GC_M_MASK &&
           (u_hasBinaryProperty(c, UCHAR_DIACRITIC) || !u_isUAlphabetic(c));
}

static bool is_letter_or_digit(UChar32 c)
{
    if (char_is_accent((uint32_t)c) || u_hasBinaryProperty(c, UCHAR_DIACRITIC))
        return false;
    return u_isUAlphabetic(c) || u_isdigit(c);
}

struct utf16_text {
    UChar units[UNITS_MAX];
    int32_t length;
};

static void normalise(struct utf16_text *text, const UNormalizer2 *(*form)(UErrorCode *))
{
    UErrorCode status = U_ZERO_ERROR;
    const struct utf16_text given = *text;
    const UNormalizer2 *normaliser = form(&status);
    text->length =
        unorm2_normalize(normaliser, given.units, given.length, text->units, UNITS_MAX, &status);
    must_succeed(status);
}

/* Unicode does not decompose letters such as the Polish l with a stroke, but people type them in
 * ASCII all the same. The rules for that are slow to load, so they wait for such a letter. */
static void spell_in_ascii(struct utf16_text *text)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static UTransliterator *rules;
    UErrorCode status = U_ZERO_ERROR;
    if (text->units[0] < 0x80 || uscript_getScript(text->units[0], &status) != USCRIPT_LATIN)
        return;
    int32_t limit = text->length;
    pthread_mutex_lock(&lock);
    if (!rules)
        rules = utrans_openU(u"Latin-ASCII", -1, UTRANS_FORWARD, NULL, 0, NULL, &status);
    utrans_transUChars(rules, text->units, &text->length, UNITS_MAX, 0, &limit, &status);
    pthread_mutex_unlock(&lock);
    must_succeed(status);
}

/* Up to FOLD_MAX characters of CODE_BITS each, the first in the lowest bits. */
static uint64_t fold_with_icu(UChar32 c)
{
    if (!is_letter_or_digit(c))
        return 0;
    if (u_isdigit(c))
        return '0' + (uint64_t)u_charDigitValue(c);
    UErrorCode status = U_ZERO_ERROR;
    struct utf16_text text = {0};
    u_strFromUTF32(text.units, UNITS_MAX, &text.length, &c, 1, &status);
    normalise(&text, unorm2_getNFKCCasefoldInstance);
    normalise(&text, unorm2_getNFDInstance);
    spell_in_ascii(&text);

    UChar32 parts[UNITS_MAX];
    int32_t count = 0;
    u_strToUTF32(parts, UNITS_MAX, &count, text.units, text.length, &status);
    must_succeed(status);
    uint64_t packed = 0;
    for (int32_t i = 0, kept = 0; i < count && kept < FOLD_MAX; i++)
        if (is_letter_or_digit(parts[i]))
            packed |= (uint64_t)u_foldCase(parts[i], U_FOLD_CASE_DEFAULT) << CODE_BITS * kept++;
    return packed;
}

size_t char_fold_high(uint32_t code, uint32_t into[FOLD_MAX])
{
    /* Each answer plus 1. Only the pages of the scripts that are met take memory. */
    static _Atomic uint64_t answers[UCHAR_MAX_VALUE + 1];
    if (code > UCHAR_MAX_VALUE)
        return 0;
    uint64_t answer = atomic_load_explicit(&answers[code], memory_order_relaxed);
    if (!answer)
        answers[code] = answer = fold_with_icu((UChar32)code) + 1;
    size_t count = 0;
    for (uint64_t packed = answer - 1; packed; packed >>= CODE_BITS)
        into[count++] = packed & ((1U << CODE_BITS) - 1);
    return count;
}
