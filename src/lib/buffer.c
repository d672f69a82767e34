#include "lib/buffer.h"

#include <string.h>

static void reserve(struct buffer *buffer, size_t more)
{
    if (buffer->data && buffer->length + more < buffer->capacity)
        return;
    /* Not realloc(), which would leave the old bytes behind in freed memory. */
    struct buffer grown = {.length = buffer->length, .capacity = 2 * buffer->length + more + 64};
    grown.data = must_realloc(NULL, grown.capacity);
    if (buffer->data)
        memcpy(grown.data, buffer->data, buffer->length);
    grown.data[grown.length] = '\0';
    buffer_free(buffer);
    *buffer = grown;
}

void buffer_free(struct buffer *buffer)
{
    if (buffer->data)
        explicit_bzero(buffer->data, buffer->length);
    free(buffer->data);
    *buffer = (struct buffer){0};
}

void buffer_add(struct buffer *buffer, const void *bytes, size_t length)
{
    reserve(buffer, length);
    if (length)
        memcpy(buffer->data + buffer->length, bytes, length);
    buffer->length += length;
    buffer->data[buffer->length] = '\0';
}

void buffer_puts(struct buffer *buffer, const char *text)
{
    buffer_add(buffer, text, strlen(text));
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
    SCOPED(arena_wipe) struct arena scratch = {0};
    va_list args;
    va_start(args, format);
    buffer_puts(buffer, arena_vprintf(&scratch, format, args));
    va_end(args);
}

void buffer_consume(struct buffer *buffer, size_t length)
{
    if (!buffer->data)
        return;
    buffer->length -= length;
    memmove(buffer->data, buffer->data + length, buffer->length + 1);
    explicit_bzero(buffer->data + buffer->length + 1, length);
}

const char *buffer_text(const struct buffer *buffer)
{
    return buffer->data ? buffer->data : "";
}

ssize_t buffer_read(struct buffer *buffer, int fd)
{
    reserve(buffer, 4096);
    ssize_t got;
    do
        got = read(fd, buffer->data + buffer->length, buffer->capacity - buffer->length - 1);
    while (got < 0 && errno == EINTR);
    if (got > 0)
        buffer->length += (size_t)got;
    buffer->data[buffer->length] = '\0';
    return got;
}

void buffer_add_field(struct buffer *buffer, const char *text)
{
    buffer_add(buffer, text, strlen(text) + 1);
}

struct strings buffer_fields(struct arena *arena, const struct buffer *buffer)
{
    struct strings fields = {0};
    for (size_t at = 0; at < buffer->length; at += strlen(buffer->data + at) + 1)
        strings_add(arena, &fields, buffer->data[at] ? arena_strdup(arena, buffer->data + at) : "");
    return fields;
}
