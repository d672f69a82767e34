#include "scan/scanner/excerpt.h"

#include "lib/digest.h"
#include "scan/detect/token.h"

#define HIDDEN "********"

/* Stars for letters and digits, but for the first `shown` characters. */
static void add_shape(struct buffer *out, struct slice text, size_t shown)
{
    for (size_t count = 0; text.start < text.end && count < 40; count++) {
        uint32_t code = slice_take(&text);
        utf8_add(out, count < shown || (code >= ' ' && !char_fold(code)) ? code : '*');
    }
}

static void add_name_before(struct buffer *out, const struct scan_passage *passage,
                            const char *value)
{
    const char *begin = passage_around(passage, value, 64).start;
    const char *end = skip_back(value, begin, BLANK | QUOTE | COLON | EQUALS);
    struct slice name = {skip_back(end, begin, LETTER | UNDERSCORE | HYPHEN), end};
    if (role_is_secret(role_of(name)))
        buffer_printf(out, "%.*s=", (int)slice_length(name), name.start);
}

static void add_anchor(struct buffer *out, const struct secret_token *token, struct slice text)
{
    for (const char *anchor = token->anchors; *anchor; anchor += *anchor == ' ') {
        size_t length = strcspn(anchor, " ");
        if (length < slice_length(text) && memcmp(anchor, text.start, length) == 0) {
            buffer_add(out, anchor, length);
            return;
        }
        anchor += length;
    }
}

void excerpt_add(struct buffer *out, const struct scan_passage *passage,
                 const struct scan_span *span)
{
    struct slice text = span->text;
    const char *dot = memrchr(text.start, '.', slice_length(text));
    if (kind_category(span->kind) == CATEGORY_SECRET) {
        if (span->kind >= KIND_TOKEN)
            add_anchor(out, &secret_tokens[span->kind - KIND_TOKEN], text);
        else if (span->kind == KIND_PASSWORD || span->kind == KIND_GENERIC_SECRET)
            add_name_before(out, passage, text.start);
        buffer_puts(out, HIDDEN);
    } else if (span->kind == KIND_PRIVATE_IP) {
        add_shape(out, text, 3);
    } else if (kind_category(span->kind) == CATEGORY_REFERENCE && dot) {
        add_shape(out, (struct slice){text.start, dot}, 1);
        buffer_add(out, dot, (size_t)(text.end - dot));
    } else {
        add_shape(out, text, span->kind != KIND_BIRTH_DATE && slice_length(text) > 4);
    }
}

uint64_t fingerprint_of(const char *file, const char *member, const struct scan_span *span)
{
    scoped_buffer text = {0};
    buffer_puts(&text, file);
    buffer_add_field(&text, member);
    buffer_add_field(&text, kind_name(span->kind));
    for (struct slice rest = span->text; rest.start < rest.end;) {
        uint32_t code = slice_take(&rest);
        if (code != '\r')
            utf8_add(&text, code);
    }
    const struct digest digest = digest_of(text.data, text.length);
    uint64_t fingerprint;
    memcpy(&fingerprint, digest.bytes, sizeof fingerprint);
    return be64toh(fingerprint);
}
