/* A growing run of bytes, always followed by a NUL, and wiped whenever it moves or is freed. */
#pragma once

#include "lib/arena.h"

struct buffer {
    char *data; /* NULL until something is added */
    size_t length;
    size_t capacity;
};

void buffer_free(struct buffer *buffer);
#define scoped_buffer SCOPED(buffer_free) struct buffer

void buffer_add(struct buffer *buffer, const void *bytes, size_t length);
void buffer_puts(struct buffer *buffer, const char *text);
void buffer_printf(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2);
/* Drops the first `length` bytes. */
void buffer_consume(struct buffer *buffer, size_t length);
/* The contents as a string; never NULL. */
const char *buffer_text(const struct buffer *buffer);
/* Appends what one read() gives, and returns what it returned. */
ssize_t buffer_read(struct buffer *buffer, int fd);
/* Texts that each end in a NUL, as in /proc/PID/cmdline. */
void buffer_add_field(struct buffer *buffer, const char *text);
struct strings buffer_fields(struct arena *arena, const struct buffer *buffer);
