#include "lib/base64.h"

#include <sodium.h>

char *base64_encode(struct arena *arena, const void *bytes, size_t length)
{
    size_t room = sodium_base64_encoded_len(length, sodium_base64_VARIANT_ORIGINAL);
    return sodium_bin2base64(arena_alloc(arena, room), room, bytes, length,
                             sodium_base64_VARIANT_ORIGINAL);
}
