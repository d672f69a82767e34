/* The one redactor. It finds secrets in any text: values that are known, and whatever has a
 * secret's shape or follows a secret's name. */
#pragma once

#include "lib/buffer.h"

#define REDACTED "[redacted]"

struct secret_span {
    size_t start, end;
};

struct secret_spans LIST(struct secret_span);

struct redactor {
    struct arena *arena;
    struct strings known;
    /* Finds the values that someone else knows; or NULL. */
    struct secret_spans (*find_more)(void *context, struct arena *arena, const char *bytes,
                                     size_t length);
    void *context;
};

/* Knows the values of this process's secret-like variables. */
struct redactor redactor_from_environment(struct arena *arena);
/* Values under six bytes would match too much, and are ignored. */
void redactor_add(struct redactor *redactor, const char *value);
/* In order, and without overlaps. A private key that has not ended yet reaches to the end. */
struct secret_spans redactor_find(const struct redactor *redactor, struct arena *arena,
                                  const char *bytes, size_t length);
/* Appends `part` of `bytes`, with REDACTED where a span starts and nothing for the rest of it. */
void redact_spans(const struct secret_spans *spans, const char *bytes, struct secret_span part,
                  struct buffer *out);
/* Both in one. */
void redactor_apply(const struct redactor *redactor, const char *bytes, size_t length,
                    struct buffer *out);
const char *redactor_text(const struct redactor *redactor, struct arena *arena, const char *text);

/* Whether a value holds a secret, going by its shape alone: a provider's token, a JWT, a private
 * key, a URL with a password, or a setting such as `password=...`. */
bool value_looks_secret(const char *value);
/* Whether the word after this one is a secret, as after --password. */
bool flag_takes_secret(const char *word, size_t length);

/* A command line for its own user to see, as in `stockade ps`. Besides what the redactor finds, it
 * loses the value of every secret-like flag and variable, however short. */
struct strings redact_command(struct arena *arena, const struct strings *argv);
/* A command line for a report, which others will read. A name may not give a secret away, so this
 * hides the value of every variable but a few such as PATH. */
struct strings redact_argv(struct arena *arena, const struct strings *argv);
/* The same for free text, which may also repeat a secret of `argv`. */
const char *redact_text(struct arena *arena, const char *text, const struct strings *argv);
