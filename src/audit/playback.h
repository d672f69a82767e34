/* Gives back what a run printed. Both append nothing if it printed nothing, or was not recorded. */
#pragma once

#include "lib/buffer.h"

/* One asciicast of all its sessions. Escape codes stay JSON escapes until a player reads them. */
int playback_cast(const char *directory, struct buffer *out, struct error *err);
/* Lines of plain text, safe for a terminal. */
int playback_text(const char *directory, struct buffer *out, struct error *err);
