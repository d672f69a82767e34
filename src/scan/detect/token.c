#include "scan/detect/token.h"

#include "scan/detect/guess.h"

#include <stdio.h>
#include <zlib.h>

struct run {
    unsigned classes;
    bool tilde;
    size_t least, most;
};

/* Reads "<a20-40>", and returns what follows it. */
static const char *read_run(const char *shape, struct run *run)
{
    static const unsigned classes[128] = {
        ['d'] = DIGIT,         ['h'] = HEX,           ['a'] = ALNUM,
        ['U'] = UPPER | DIGIT, ['l'] = LOWER | DIGIT, ['w'] = WORD,
        ['u'] = URL_SAFE,      ['b'] = BASE64,        ['p'] = URL_SAFE | BASE64 | DOT,
    };
    char *rest;
    run->classes = classes[shape[1] & 0x7f];
    run->tilde = shape[1] == 'p';
    run->least = run->most = strtoul(shape + 2, &rest, 10);
    if (*rest == '-')
        run->most = strtoul(rest + 1, &rest, 10);
    else if (*rest == '+')
        run->most = DETECT_REACH, rest++;
    return rest + 1;
}

static bool in_run(const struct run *run, char c)
{
    return is(c, run->classes) || (run->tilde && c == '~');
}

/* Whether one alternative matches at `*from`, which is then moved past it. */
static bool match(const char *shape, const char **from, const char *end)
{
    const char *at = *from;
    while (*shape && *shape != '|') {
        if (*shape != '<') {
            if (at == end || *at++ != *shape++)
                return false;
            continue;
        }
        struct run run;
        size_t length = 0;
        shape = read_run(shape, &run);
        while (at < end && length < run.most && in_run(&run, *at))
            at++, length++;
        if (length < run.least)
            return false;
    }
    *from = at;
    return true;
}

static const char *match_before(const struct passage *passage, const char *shape, const char *at)
{
    struct run run;
    size_t length = 0;
    read_run(shape, &run);
    while (length < run.most && in_run(&run, passage_char(passage, at - 1)))
        at--, length++;
    return length < run.least ? NULL : at;
}

bool detect_token(const struct passage *passage, struct slice hit, unsigned row)
{
    const struct token *token = &tokens[row];
    const char *start = token->before ? match_before(passage, token->before, hit.start) : hit.start;
    /* A checksum or a long anchor is proof enough, even with no break before it. */
    bool plain = token->checksum || slice_length(hit) >= 7;
    if (!start || (!plain && !passage_word_starts(passage, start)))
        return false;
    const char *limit = passage_around(passage, start, DETECT_REACH).end;
    for (const char *shape = token->shape; shape; shape = strchr(shape, '|')) {
        shape += *shape == '|';
        struct slice text = {start, hit.end};
        if (!match(shape, &text.end, limit) ||
            (text.end < limit && is(*text.end, ALNUM) && !token->checksum))
            continue;
        if (token->checksum
                ? token->checksum(text)
                : !is_made_up((struct slice){token->before ? start : hit.end, text.end}))
            return passage_mark(passage, KIND_TOKEN + row, text);
    }
    return false;
}

bool checksum_base62(struct slice token)
{
    static const char digits[] = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
    unsigned long sum = crc32(0, (const unsigned char *)token.end - 36, 30);
    for (int place = 1; place <= 6; place++, sum /= 62)
        if (token.end[-place] != digits[sum % 62])
            return false;
    return true;
}

bool checksum_hex(struct slice token)
{
    char wanted[9];
    unsigned long sum =
        crc32(0, (const unsigned char *)token.start, (unsigned)slice_length(token) - 9);
    snprintf(wanted, sizeof wanted, "%08x", __builtin_bswap32((uint32_t)sum));
    return memcmp(token.end - 8, wanted, 8) == 0;
}

static uint32_t bech32_step(uint32_t sum, unsigned value)
{
    static const uint32_t generator[] = {0x3b6a57b2, 0x26508e6d, 0x1ea119fa, 0x3d4233dd,
                                         0x2a1462b3};
    uint32_t next = (sum & 0x1ffffff) << 5 ^ value;
    for (unsigned bit = 0; bit < 5; bit++)
        next ^= sum >> (25 + bit) & 1 ? generator[bit] : 0;
    return next;
}

bool checksum_bech32(struct slice token)
{
    static const char digits[] = "qpzry9x8gf2tvdw0s3jn54khce6mua7l";
    const char *separator = memchr(token.start, '1', slice_length(token));
    uint32_t sum = 1;
    for (const char *at = token.start; at < separator; at++)
        sum = bech32_step(sum, (unsigned)lower(*at) >> 5);
    sum = bech32_step(sum, 0);
    for (const char *at = token.start; at < separator; at++)
        sum = bech32_step(sum, (unsigned)lower(*at) & 31);
    for (const char *at = separator + 1; at < token.end; at++) {
        const char *digit = strchr(digits, lower(*at));
        if (!digit)
            return false;
        sum = bech32_step(sum, (unsigned)(digit - digits));
    }
    return sum == 1;
}
