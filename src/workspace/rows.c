#include "workspace/rows.h"

#include "lib/file.h"
#include "lib/text.h"

#include <fcntl.h>
#include <sys/stat.h>

static void add_field(struct buffer *out, const char *field)
{
    while (*field) {
        size_t plain = strcspn(field, "\t\n\\");
        buffer_add(out, field, plain);
        field += plain;
        if (*field) {
            buffer_puts(out, *field == '\t' ? "\\t" : *field == '\n' ? "\\n" : "\\\\");
            field++;
        }
    }
}

void row_add(struct buffer *out, ...)
{
    va_list fields;
    va_start(fields, out);
    const char *separator = "";
    for (const char *field; (field = va_arg(fields, const char *)); separator = "\t") {
        buffer_puts(out, separator);
        add_field(out, field);
    }
    va_end(fields);
    buffer_puts(out, "\n");
}

static char *unescape(char *field)
{
    char *to = field;
    for (const char *from = field; *from; from++) {
        bool escaped = *from == '\\' && from[1];
        from += escaped;
        *to++ = (char)(escaped && *from == 't' ? '\t' : escaped && *from == 'n' ? '\n' : *from);
    }
    *to = '\0';
    return field;
}

static int damaged(const char *file, const char *how, struct error *err)
{
    error_set(err, "%s is damaged: %s", file, how);
    err->code = EBADMSG;
    return -1;
}

static int refuse_header(const char *file, const char *text, struct error *err)
{
    const char *version = text_after(text, "version\t");
    if (!version || strtol(version, NULL, 10) < 2 || !strchr(version, '\n'))
        return damaged(file, "it does not start with its version", err);
    return fail(err, "%s was written by a newer version of Stockade; use that version", file);
}

/* `body` is what follows the header. */
static int split_rows(struct arena *arena, const char *file, const char *body, size_t length,
                      struct rows *rows, struct error *err)
{
    const char *last = memrchr(body, '\n', length);
    length = last ? (size_t)(last - body) + 1 : 0;
    if (memchr(body, '\0', length))
        return damaged(file, "part of it is zeroed", err);
    char *line = arena_strndup(arena, body, length);
    for (char *end; (end = strchr(line, '\n')); line = end + 1) {
        *end = '\0';
        struct strings *row = list_push(arena, rows);
        while (line)
            strings_add(arena, row, unescape(strsep(&line, "\t")));
    }
    return 0;
}

int rows_read(struct arena *arena, const char *file, struct rows *rows, struct error *err)
{
    scoped_buffer content = {0};
    if (file_read(AT_FDCWD, file, SIZE_MAX, &content) < 0 && errno != ENOENT)
        return fail_errno(err, "cannot read %s", file);
    if (!content.length)
        return 0;
    const char *body = text_after(content.data, ROWS_HEADER);
    if (!body)
        return refuse_header(file, content.data, err);
    return split_rows(arena, file, body, content.length - strlen(ROWS_HEADER), rows, err);
}

/* Where the last whole line ends. */
static off_t whole_length(int fd)
{
    off_t length = lseek(fd, 0, SEEK_END);
    for (char last; length > 0 && pread(fd, &last, 1, length - 1) == 1 && last != '\n';)
        length--;
    return length;
}

int rows_append(const char *file, const struct buffer *rows, bool durable)
{
    scoped_fd fd = open(file, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    off_t length = fd < 0 ? -1 : whole_length(fd);
    if (length < 0 || lseek(fd, length, SEEK_SET) < 0)
        return -1;
    scoped_buffer text = {0};
    buffer_printf(&text, "%s%s", length ? "" : ROWS_HEADER, buffer_text(rows));
    if (write_all(fd, text.data, text.length) == 0)
        return durable ? fsync(fd) : 0;
    int cause = errno;
    if (ftruncate(fd, length) == 0)
        errno = cause;
    return -1;
}
