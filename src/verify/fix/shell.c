/* A command line to paste. A variable that holds a secret, or that is passed on unchanged, is
 * written as a reference to the shell's own. */
#include "lib/redact.h"
#include "lib/text.h"
#include "verify/fix/correction.h"

#include <stdlib.h>

enum { LINE_WIDTH = 92 };

/* A character that a terminal would not show as itself is written as bash's $'\xNN'. */
static const char *quote(struct arena *arena, const char *word)
{
    if (text_equal(word, text_safe(arena, word)))
        return text_quote(arena, word);
    scoped_buffer escaped = {0};
    for (const unsigned char *at = (const unsigned char *)word; *at; at++)
        buffer_printf(&escaped, *at < ' ' || *at > '~' || strchr("'\\", *at) ? "\\x%02x" : "%c",
                      *at);
    return arena_printf(arena, "$'%s'", buffer_text(&escaped));
}

/* The variable whose value ends argv[i], and where in the word that value starts; or NULL. */
static const char *variable_at(struct arena *arena, const struct strings *argv, size_t i,
                               size_t *offset)
{
    const char *word = argv->items[i];
    *offset = 0;
    if (i >= 2 && text_equal(argv->items[i - 2], "--setenv"))
        return text_is_variable_name(argv->items[i - 1]) ? argv->items[i - 1] : NULL;
    const char *start = text_after(word, "--env=") ?: text_after(word, "--setenv=") ?: word;
    start = text_after(start, "-e") ?: start;
    const char *equals = strchr(start, '=');
    if (!equals)
        return NULL;
    *offset = (size_t)(equals + 1 - word);
    const char *name = arena_strndup(arena, start, (size_t)(equals - start));
    return text_is_variable_name(name) ? name : NULL;
}

struct strings shown_argv(struct correction *correction, const struct strings *argv)
{
    struct arena *arena = correction->arena;
    struct strings shown = redact_command(arena, argv);
    for (size_t i = 0; i < argv->count; i++) {
        size_t offset;
        const char *word = argv->items[i];
        const char *name = variable_at(arena, argv, i, &offset);
        /* A name that the policy passes, or that a check objected to, may hold any secret. */
        if (name && word[offset] &&
            (strings_have(&correction->policy->environment.pass, name) ||
             strings_have(&correction->suspect_variables, name)))
            shown.items[i] = arena_printf(arena, "%.*s" REDACTED, (int)offset, word);
    }
    return shown;
}

static const char *shell_word(struct correction *correction, const struct strings *argv, size_t i,
                              const char *shown)
{
    struct arena *arena = correction->arena;
    const char *word = argv->items[i];
    size_t offset;
    const char *name = variable_at(arena, argv, i, &offset);
    bool is_secret = !text_equal(word, shown);
    if (name && word[offset]) {
        bool is_inherited = text_equal(word + offset, getenv(name) ?: "");
        if (is_secret && !is_inherited)
            note_for_user(correction, "The value of %s is not shown. Set it in your shell first.",
                          name);
        if (is_secret || (is_inherited && offset))
            return arena_printf(arena, "%.*s\"$%s\"", (int)offset, word, name);
    } else if (is_secret) {
        note_for_user(correction, "Put your own value back in place of " REDACTED ".");
    }
    return quote(arena, shown);
}

const char *shell_text(struct correction *correction, const struct strings *argv)
{
    struct arena *arena = correction->arena;
    struct strings shown = shown_argv(correction, argv);
    /* A line is broken before a flag, so that each flag stays with its values. */
    struct strings groups = {0};
    for (size_t i = 0; i < argv->count; i++) {
        const char *word = shell_word(correction, argv, i, shown.items[i]);
        if (!i || *word == '-' || argv->items[i] == correction->command.items[0])
            strings_add(arena, &groups, word);
        else
            groups.items[groups.count - 1] =
                arena_printf(arena, "%s %s", groups.items[groups.count - 1], word);
    }
    scoped_buffer text = {0};
    size_t line_start = 0;
    list_each (group, &groups) {
        if (text.length && text.length - line_start + strlen(*group) >= LINE_WIDTH) {
            buffer_puts(&text, " \\\n");
            line_start = text.length;
            buffer_puts(&text, " ");
        }
        buffer_printf(&text, "%s%s", text.length ? " " : "", *group);
    }
    return arena_strdup(arena, buffer_text(&text));
}
