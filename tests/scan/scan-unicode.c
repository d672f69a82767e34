/* Folding and decoding text. */
#include "../support/unit.h"
#include "scan/read/encoding.h"

#include <iconv.h>

/* Appends the slice's words, folded, as UTF-8 with one space between them. */
static void add_folded(struct buffer *out, struct slice slice)
{
    const size_t start = out->length;
    bool after_gap = false;
    while (slice.start < slice.end) {
        uint32_t code = slice_take(&slice);
        uint32_t folded[FOLD_MAX];
        size_t count = char_fold_all(code, folded);
        if (!count) {
            after_gap |= !char_is_accent(code);
            continue;
        }
        if (after_gap && out->length > start)
            buffer_puts(out, " ");
        after_gap = false;
        for (size_t i = 0; i < count; i++)
            utf8_add(out, folded[i]);
    }
}

static void folds_to(const char *text, const char *wanted)
{
    scoped_buffer folded = {0};
    add_folded(&folded, slice_of(text));
    assert_string_equal(buffer_text(&folded), wanted);
}

static void fold_alike(const char *a, const char *b, bool alike)
{
    scoped_buffer left = {0};
    scoped_buffer right = {0};
    add_folded(&left, slice_of(a));
    add_folded(&right, slice_of(b));
    if (!left.length || text_equal(left.data, buffer_text(&right)) != alike)
        fail_msg("%s folds to %s, and %s to %s", a, buffer_text(&left), b, buffer_text(&right));
}

TEST(case_accents_and_width_are_folded_away)
{
    folds_to(" Straße_Nr. 7 ", "strasse nr 7");
    folds_to("ŁÓDŹ Søren Æsa Đặng", "lodz soren aesa dang");
    folds_to("İSTANBUL ılık", "istanbul ilik");
    folds_to("Jose\u0301 Ma\u00adria", "jose maria");
    folds_to("Ｅｍａｉｌ１ ٤٢ ﬁn", "email1 42 fin");
    folds_to("ФАМИЛИЯ — ΟΔΌΣ", "фамилия οδοσ");
    folds_to("M\374ller \212imek", "muller simek"); /* Windows-1252 */
    folds_to("© ™ 。", "");
}

TEST(other_scripts_keep_what_tells_words_apart)
{
    fold_alike("ԱՆՈՒՆ", "անուն", true);
    fold_alike("ﾅﾏｴ", "ナマエ", true);
    fold_alike("مُحَمَّد", "محمد", true);
    fold_alike("김", "\u1100\u1175\u11b7", true);
    fold_alike("김", "강", false);
    fold_alike("नाम", "नीम", false);
    fold_alike("姓名", "姓氏", false);
}

TEST(every_character_folds_to_characters_that_stay_as_they_are)
{
    for (uint32_t code = 0; code <= 0x10ffff; code++) {
        uint32_t folded[FOLD_MAX];
        size_t count = char_fold_all(code, folded);
        for (size_t i = 0; i < count; i++)
            if (char_fold(folded[i]) != folded[i])
                fail_msg("U+%04X folds to U+%04X, which folds further", code, folded[i]);
    }
}

static void add_encoded(struct buffer *out, const char *encoding, const char *text)
{
    size_t left = strlen(text);
    size_t room = 4 * left + 4;
    scoped_free char *bytes = must_realloc(NULL, room);
    char *end = bytes;
    iconv_t converter = iconv_open(encoding, "UTF-8");
    assert_int_equal(iconv(converter, (char **)&text, &left, &end, &room), 0);
    iconv_close(converter);
    buffer_add(out, bytes, (size_t)(end - bytes));
}

/* Returns whether the stream had no problem. */
static bool decode_all(const struct buffer *bytes, struct buffer *text)
{
    struct slice rest = {bytes->data, bytes->data + bytes->length};
    scoped_stream raw = stream_of_memory(&rest);
    struct decoder decoder;
    assert_true(decoder_choose(&decoder, &raw));
    scoped_stream decoded = stream_of_decoder(&decoder);
    for (struct slice part; slice_length(part = stream_need(&decoded, 1)); decoded.at = part.end)
        buffer_add(text, part.start, slice_length(part));
    return !*decoded.problem;
}

TEST(wide_text_is_decoded_whole_and_appended_ascii_is_noticed)
{
    static const char *const encodings[] = {"UTF-16", "UTF-16LE", "UTF-16BE",
                                            "UTF-32", "UTF-32LE", "UTF-32BE"};
    scoped_buffer text = {0};
    buffer_puts(&text, "id,name,remark\n");
    /* A line of an odd length puts a surrogate pair across the end of some chunk. */
    for (int line = 0; line < 20000; line++)
        buffer_puts(&text, "😀😀😀😀😀😀é,あいうえおかきくけこさしすせそたちつ\n");
    for (size_t i = 0; i < COUNT(encodings); i++) {
        scoped_buffer bytes = {0};
        scoped_buffer decoded = {0};
        add_encoded(&bytes, encodings[i], text.data);
        assert_true(decode_all(&bytes, &decoded));
        assert_true(text_equal(decoded.data, text.data));
        buffer_puts(&bytes, "A_LINE=that was appended by another program\n");
        assert_false(decode_all(&bytes, &decoded));
    }
}

TEST(text_with_no_mark_may_start_in_any_script)
{
    const char *text = "Идентификаторы,Примечания,email\n1,да,someone@example.com\n";
    scoped_buffer bytes = {0};
    scoped_buffer decoded = {0};
    add_encoded(&bytes, "UTF-16BE", text);
    assert_true(decode_all(&bytes, &decoded));
    assert_string_equal(decoded.data, text);
    buffer_add(&bytes, "\xd8\x01\x01\x01", 4); /* half a surrogate pair: it was no text after all */
    assert_false(decode_all(&bytes, &decoded));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(case_accents_and_width_are_folded_away),
        cmocka_unit_test(other_scripts_keep_what_tells_words_apart),
        cmocka_unit_test(every_character_folds_to_characters_that_stay_as_they_are),
        cmocka_unit_test(wide_text_is_decoded_whole_and_appended_ascii_is_noticed),
        cmocka_unit_test(text_with_no_mark_may_start_in_any_script),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
