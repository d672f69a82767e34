/* Providers' tokens: a fixed anchor, a shape after it, and a checksum where the format has one.
 *
 * A shape is literal text and runs: <a36> is 36 characters of class a, <a20-40> from 20 to 40, and
 * <a20+> 20 or more. Runs are greedy and never give back. `|` separates alternatives. Classes:
 *   d digits   h hexadecimal   a letters, digits   U capitals, digits   l small letters, digits
 *   w a and _   u w and -   b base64   p u and . = + / ~
 */
#pragma once

#include "scan/detect/detect.h"

struct token {
    const char *name, *title;
    const char *anchors; /* separated by spaces */
    const char *shape;
    bool (*checksum)(struct slice token);
    const char *before; /* one run, if the anchor stands in the middle */
};

extern const struct token tokens[];
extern const unsigned token_count;

bool detect_token(const struct passage *passage, struct slice hit, unsigned row);

/* CRC-32 of the 30 characters before the last six, which hold it in base 62. */
bool checksum_base62(struct slice token);
/* CRC-32 of all before the last underscore, after it in little-endian hexadecimal. */
bool checksum_hex(struct slice token);
bool checksum_bech32(struct slice token);
