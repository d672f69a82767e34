/* Base 64 in its usual alphabet, with padding. */
#pragma once

#include "lib/arena.h"

char *base64_encode(struct arena *arena, const void *bytes, size_t length);
