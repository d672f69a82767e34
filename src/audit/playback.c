#include "audit/playback.h"

#include "audit/encode.h"
#include "audit/escapes.h"
#include "audit/recording.h"
#include "lib/file.h"
#include "lib/path.h"
#include "lib/text.h"

#include <fcntl.h>

enum { FILE_MAX = 40 << 20 };

struct player {
    struct buffer *out;
    bool as_cast, begun;
    double offset, time; /* seconds: of the session's start, and of the latest event */
};

static int in_order(const void *a, const void *b)
{
    return strverscmp(*(const char *const *)a, *(const char *const *)b);
}

static struct strings recordings(struct arena *arena, const char *directory)
{
    struct strings paths = {0};
    scoped_dir dir = opendir(directory);
    for (const struct dirent *entry; dir && (entry = readdir(dir));)
        if (text_after(entry->d_name, RECORDING_PREFIX) &&
            text_ends_with(entry->d_name, RECORDING_SUFFIX))
            strings_add(arena, &paths, path_join(arena, directory, entry->d_name));
    if (paths.count)
        qsort(paths.items, paths.count, sizeof *paths.items, in_order);
    return paths;
}

static void take_header(struct player *p, const json_t *header)
{
    json_int_t width = json_integer_value(json_object_get(header, "width"));
    json_int_t height = json_integer_value(json_object_get(header, "height"));
    p->offset = p->time;
    if (p->as_cast && p->begun)
        buffer_printf(p->out, "[%.3f,\"r\",\"%lldx%lld\"]\n", p->time, width, height);
    else if (p->as_cast)
        buffer_printf(p->out, "{\"version\":2,\"width\":%lld,\"height\":%lld,\"timestamp\":%lld}\n",
                      width, height, json_integer_value(json_object_get(header, "timestamp")));
    p->begun = true;
}

static void take_event(struct player *p, const json_t *event)
{
    const char *code = json_string_value(json_array_get(event, 1)) ?: "";
    const json_t *data = json_array_get(event, 2);
    if (!json_is_string(data) || !text_among(code, p->as_cast ? "o r" : "o"))
        return;
    p->time = p->offset + json_number_value(json_array_get(event, 0));
    if (!p->as_cast) {
        buffer_add(p->out, json_string_value(data), json_string_length(data));
        return;
    }
    buffer_printf(p->out, "[%.3f,\"%s\",", p->time, code);
    encode_string(p->out, json_string_value(data), json_string_length(data));
    buffer_puts(p->out, "]\n");
}

/* Half a line at the end is what a crash leaves, and is passed over. */
static int play(struct player *p, const char *directory, struct error *err)
{
    scoped_arena arena = {0};
    const struct strings paths = recordings(&arena, directory);
    list_each (path, &paths) {
        scoped_buffer file = {0};
        if (file_read(AT_FDCWD, *path, FILE_MAX, &file) < 0)
            return fail_errno(err, "cannot read %s", *path);
        const char *line = buffer_text(&file), *last = line + file.length;
        for (const char *end; (end = memchr(line, '\n', (size_t)(last - line))); line = end + 1) {
            json_auto_t *value = json_loadb(line, (size_t)(end - line), JSON_ALLOW_NUL, NULL);
            if (json_is_object(value))
                take_header(p, value);
            else
                take_event(p, value);
        }
    }
    return 0;
}

int playback_cast(const char *directory, struct buffer *out, struct error *err)
{
    return play(&(struct player){.out = out, .as_cast = true}, directory, err);
}

static void end_line(struct buffer *line, struct buffer *out)
{
    const char *at = buffer_text(line), *end = at + line->length;
    for (const char *tab; (tab = memchr(at, '\t', (size_t)(end - at))); at = tab + 1) {
        text_add_safe(out, at, (size_t)(tab - at));
        buffer_puts(out, "\t");
    }
    text_add_safe(out, at, (size_t)(end - at));
    buffer_puts(out, "\n");
    buffer_consume(line, line->length);
}

/* Text that a carriage return would overwrite is kept, on a line of its own. */
static void playback_strip(const char *bytes, size_t length, struct buffer *out)
{
    scoped_buffer line = {0};
    enum escape_state state = ESCAPE_NONE;
    bool returned = false;
    for (const char *c = bytes; c < bytes + length; c++) {
        if (!escape_step(&state, (unsigned char)*c) || *c == '\a')
            continue;
        if (*c == '\n' || (returned && *c != '\r' && line.length))
            end_line(&line, out);
        returned = *c == '\r';
        if (*c != '\n' && *c != '\r')
            buffer_add(&line, c, 1);
    }
    if (line.length)
        end_line(&line, out);
}

int playback_text(const char *directory, struct buffer *out, struct error *err)
{
    scoped_buffer raw = {0};
    if (play(&(struct player){.out = &raw}, directory, err) < 0)
        return -1;
    playback_strip(buffer_text(&raw), raw.length, out);
    return 0;
}
