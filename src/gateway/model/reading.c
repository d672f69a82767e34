#include "gateway/model/reading.h"

#include "gateway/model/transcript.h"
#include "lib/file.h"
#include "lib/json.h"
#include "lib/path.h"
#include "lib/text.h"
#include "lib/units.h"

#include <fcntl.h>

static const char *text_of(struct arena *arena, const json_t *object, const char *key)
{
    return text_safe(arena, field_text(object, key));
}

static json_int_t number_of(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

/* Every line of it is behind a bar, so no text can pass for a heading. */
static void add_quoted(const char *text, struct buffer *out)
{
    while (*text) {
        size_t length = strcspn(text, "\n");
        buffer_puts(out, length ? "  | " : "  |");
        for (const char *end = text + length; text < end;) {
            size_t run = strcspn(text, "\t\n");
            text_add_safe(out, text, run);
            buffer_puts(out, text[run] == '\t' ? "    " : "");
            text += run + (text[run] == '\t');
        }
        buffer_puts(out, "\n");
        text += *text == '\n';
    }
}

static const char *verb_for(const char *kind)
{
    static const struct {
        const char *kind, *verb;
    } verbs[] = {{"tool_call", " calls"},
                 {"tool_result", " answers"},
                 {"thinking", " thinks"},
                 {"other", " adds"}};
    for (size_t i = 0; i < COUNT(verbs); i++)
        if (text_equal(kind, verbs[i].kind))
            return verbs[i].verb;
    return "";
}

static void add_part(struct arena *arena, const json_t *part, struct buffer *out)
{
    const char *kind = text_of(arena, part, "kind"), *name = text_of(arena, part, "name");
    buffer_printf(out, "  %s%s%s%s\n", text_of(arena, part, "role"), verb_for(kind),
                  *name ? " " : "", name);
    add_quoted(field_text(part, "text"), out);
    if (number_of(part, "whole_bytes"))
        buffer_printf(out, "  (the start of %s bytes)\n",
                      format_count(arena, (uint64_t)number_of(part, "whole_bytes")));
}

static void add_heading(struct arena *arena, const json_t *line, struct buffer *out)
{
    const char *event = text_of(arena, line, "event");
    const json_t *usage = json_object_get(line, "usage"), *usd = json_object_get(line, "usd");
    buffer_printf(out, "%s%s  ", out->length ? "\n" : "", text_of(arena, line, "time"));
    if (text_equal(event, "full")) {
        buffer_puts(out, "the transcript is full; later calls are missing\n");
        return;
    }
    buffer_printf(out, "%s %" JSON_INTEGER_FORMAT "  %s", event, number_of(line, "of"),
                  text_of(arena, line, "model"));
    if (number_of(line, "status") >= 300)
        buffer_printf(out, ", status %" JSON_INTEGER_FORMAT, number_of(line, "status"));
    if (usage)
        buffer_printf(out, ", %s tokens",
                      format_count(arena, (uint64_t)number_of(usage, "tokens")));
    if (json_number_value(usd) > 0 && json_number_value(usd) < 1e10)
        buffer_printf(out, ", %s", format_usd(arena, (uint64_t)(json_number_value(usd) * BILLION)));
    if (json_object_get(line, "estimated"))
        buffer_puts(out, " at most: it ended without a count");
    if (number_of(line, "repeated"))
        buffer_printf(out, ", after %" JSON_INTEGER_FORMAT " shown above",
                      number_of(line, "repeated"));
    buffer_puts(out, "\n");
}

static void add_line(const json_t *line, struct buffer *out)
{
    scoped_arena scratch = {0};
    size_t i;
    const json_t *part;
    add_heading(&scratch, line, out);
    json_array_foreach (json_object_get(line, "passages"), i, part)
        add_part(&scratch, part, out);
    if (number_of(line, "omitted"))
        buffer_printf(out, "  (%" JSON_INTEGER_FORMAT " more were not kept)\n",
                      number_of(line, "omitted"));
}

static void add_json(const json_t *line, struct buffer *out)
{
    json_print_line(line, 12, out);
}

int transcript_show(struct arena *arena, const char *directory, bool json, struct buffer *out,
                    struct error *err)
{
    scoped_buffer file = {0};
    const char *path = path_join(arena, directory, TRANSCRIPT_FILE);
    if (file_read(AT_FDCWD, path, 2 * (size_t)TRANSCRIPT_FILE_MAX, &file) < 0)
        return errno == ENOENT ? fail(err, "this run kept no transcript: its policy has no "
                                           "`models`, or sets budget.transcript to false")
                               : fail_errno(err, "cannot read %s", path);
    size_t number = 1;
    for (const char *at = buffer_text(&file), *end = at + file.length; at < end; number++) {
        const char *stop = memchr(at, '\n', (size_t)(end - at)) ?: end;
        json_auto_t *line = json_loadb(at, (size_t)(stop - at), 0, NULL);
        at = stop + 1;
        if (number_of(line, "version") > TRANSCRIPT_VERSION)
            return fail(err, "%s is from a newer Stockade; read it with that one", path);
        if (json_is_object(line))
            (json ? add_json : add_line)(line, out);
        else if (json)
            buffer_printf(out, "{\"version\":%d,\"event\":\"damaged\"}\n", TRANSCRIPT_VERSION);
        else
            buffer_printf(out, "\n(line %zu is damaged or unfinished)\n", number);
    }
    if (!file.length && !json)
        buffer_puts(out, "This run has called no model.\n");
    return 0;
}
