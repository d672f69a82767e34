/* A command line says more than free text does: the word after --password is a secret, however
 * short or plain. So its words are first redacted by their position, and each secret that is found
 * that way becomes a known value. The redactor then takes out those values wherever else they
 * stand, and all that has a secret's shape. */
#include "lib/redact.h"

#include "lib/login_option.h"
#include "lib/secret.h"
#include "lib/text.h"

#include <ctype.h>

enum next_word { PLAIN, NAME_NEXT, VALUE_NEXT, SECRET_NEXT };

struct argv_redactor {
    struct arena *arena;
    struct redactor redactor;
    bool every_variable; /* hide a variable's value even if its name does not suggest a secret */
    enum next_word state;
    struct login_finder logins;
};

static bool hides_variable(const struct argv_redactor *r, const char *name)
{
    return r->every_variable &&
           !text_among(name, "PATH HOME USER LOGNAME SHELL TERM LANG LC_ALL TMPDIR TZ PWD CI");
}

static const char *hide(struct argv_redactor *r, const char *word, const char *from, size_t length,
                        bool is_secret)
{
    if (is_secret)
        redactor_add(&r->redactor, arena_strndup(r->arena, from, length));
    return arena_printf(r->arena, "%.*s" REDACTED "%s", (int)(from - word), word, from + length);
}

/* NAME=VALUE, also after a flag's own = or a comma. A variable is told by its upper case. */
static const char *redact_assignment(struct argv_redactor *r, const char *word, bool is_variable)
{
    for (const char *equals = word; (equals = strchr(equals, '=')) && equals[1]; equals++) {
        const char *start = equals;
        bool upper = true;
        while (start > word && (isalnum((unsigned char)start[-1]) || strchr("_-.", start[-1])))
            upper &= !islower((unsigned char)*--start);
        const char *name = arena_strndup(r->arena, start, (size_t)(equals - start));
        if (text_among(name, "--env --setenv")) {
            is_variable = true;
            continue;
        }
        bool secret = name_suggests_secret(name, strlen(name));
        if (secret || (*name && (upper || is_variable) && hides_variable(r, name)))
            return hide(r, word, equals + 1, strlen(equals + 1), secret);
    }
    return word;
}

static enum next_word state_after_name(const struct argv_redactor *r, const char *name)
{
    if (name_suggests_secret(name, strlen(name)))
        return SECRET_NEXT;
    return hides_variable(r, name) ? VALUE_NEXT : PLAIN;
}

static const char *redact_word(struct argv_redactor *r, const char *word, bool is_variable)
{
    enum next_word state = r->state;
    r->state = PLAIN;
    if (state == VALUE_NEXT || state == SECRET_NEXT)
        return hide(r, word, word, strlen(word), state == SECRET_NEXT);
    size_t length = strlen(word);
    const char *password = login_finder_next(&r->logins, slice_of(word));
    if (password)
        return hide(r, word, password, strlen(password), true);
    if (state == NAME_NEXT && !strchr(word, '='))
        r->state = state_after_name(r, word);
    else if (text_equal(word, "--setenv"))
        r->state = NAME_NEXT;
    else if (text_among(word, "Bearer Basic --creds") ||
             (*word == '-' && !strchr(word, '=') && name_suggests_secret(word, length)))
        r->state = SECRET_NEXT;
    const char *credential = url_credential(word, &length);
    if (credential)
        word = hide(r, word, credential, length, true);
    return redact_assignment(r, word, is_variable);
}

/* The length of a script's next word, in which quotes keep spaces. */
static size_t word_length(const char *text)
{
    size_t length = 0;
    while (text[length] && !isspace((unsigned char)text[length])) {
        const char *close = NULL;
        if (length && text[length - 1] == '=' && strchr("\"'", text[length]))
            close = strchr(text + length + 1, text[length]);
        length = close ? (size_t)(close - text) + 1 : length + 1;
    }
    return length;
}

static const char *redact_script(struct argv_redactor *r, const char *text)
{
    scoped_buffer out = {0};
    while (*text) {
        size_t length = word_length(text);
        if (length)
            buffer_puts(&out, redact_word(r, arena_strndup(r->arena, text, length), false));
        else
            buffer_add(&out, text, ++length);
        text += length;
    }
    r->state = PLAIN;
    return arena_strdup(r->arena, buffer_text(&out));
}

static struct strings redact_each(struct argv_redactor *r, const struct strings *argv)
{
    struct strings redacted = {0};
    list_each (word, argv) {
        const char *before = word == argv->items ? "" : word[-1];
        bool is_variable = text_among(before, "-e --env -E");
        bool is_script = *before == '-' && text_ends_with(before, "c");
        bool assigns = strcspn(*word, "=") < strcspn(*word, " \t\n");
        bool whole = r->state != PLAIN || is_variable || (assigns && !is_script);
        strings_add(r->arena, &redacted,
                    whole || !strpbrk(*word, " \t\n") ? redact_word(r, *word, is_variable)
                                                      : redact_script(r, *word));
    }
    r->state = PLAIN;
    return redacted;
}

static struct strings redact_all(struct arena *arena, const struct strings *argv,
                                 bool every_variable)
{
    struct argv_redactor r = {arena, redactor_from_environment(arena), every_variable,
                              .state = PLAIN};
    struct strings redacted = redact_each(&r, argv);
    list_each (word, &redacted)
        *word = redactor_text(&r.redactor, r.arena, *word);
    return redacted;
}

struct strings redact_command(struct arena *arena, const struct strings *argv)
{
    return redact_all(arena, argv, false);
}

struct strings redact_argv(struct arena *arena, const struct strings *argv)
{
    return redact_all(arena, argv, true);
}

const char *redact_text(struct arena *arena, const char *text, const struct strings *argv)
{
    struct argv_redactor r = {arena, redactor_from_environment(arena), true, .state = PLAIN};
    /* These two only collect known values. Those must go first, while any that holds a space is
     * still whole. */
    redact_each(&r, argv);
    redact_script(&r, text);
    return redact_script(&r, redactor_text(&r.redactor, r.arena, text));
}
