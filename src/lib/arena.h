/* Memory with one owner and one end. Allocation never returns NULL: the program aborts. */
#pragma once

#include "lib/error.h"
#include "lib/scope.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>

struct arena {
    struct arena_block *blocks;
};

void arena_free(struct arena *arena);
/* The same for one that has held a secret: its memory is zeroed first. */
void arena_wipe(struct arena *arena);
#define scoped_arena SCOPED(arena_free) struct arena

/* realloc() that aborts instead of failing. */
void *must_realloc(void *memory, size_t size) __attribute__((returns_nonnull));

/* Zeroed memory. */
void *arena_alloc(struct arena *arena, size_t size) __attribute__((returns_nonnull));
char *arena_strdup(struct arena *arena, const char *text);
char *arena_strndup(struct arena *arena, const char *text, size_t length);
char *arena_printf(struct arena *arena, const char *format, ...) PRINTF_LIKE(2);
char *arena_vprintf(struct arena *arena, const char *format, va_list args);

/* A growing array. One zeroed item always follows the last, so a list of strings is an argv. */
#define LIST(type)    \
    {                 \
        type *items;  \
        size_t count; \
    }

/* Appends a zeroed item and gives its address, which holds until the next push. */
#define list_push(arena, list)                                                                 \
    ((list)->items = arena_grow((arena), (list)->items, (list)->count, sizeof *(list)->items), \
     &(list)->items[(list)->count++])

#define list_each(item, list)                              \
    for (__typeof__(*(list)->items) *item = (list)->items; \
         (item) && (item) < (list)->items + (list)->count; (item)++)

void *arena_grow(struct arena *arena, void *items, size_t count, size_t size)
    __attribute__((returns_nonnull));

struct strings LIST(const char *);

/* Keeps the pointer, not a copy. */
void strings_add(struct arena *arena, struct strings *list, const char *text);
void strings_add_new(struct arena *arena, struct strings *list, const char *text);
void strings_add_all(struct arena *arena, struct strings *list, struct strings more);
/* Adds a NAME=VALUE entry, in the place of any with that name. */
void strings_assign(struct arena *arena, struct strings *list, const char *entry);
bool strings_have(const struct strings *list, const char *text);
/* In the order of strcmp(). */
void strings_sort(struct strings *list);
bool sorted_strings_have(const struct strings *sorted, const char *text);
/* Splits at any of the separators, and leaves out empty parts. */
struct strings strings_split(struct arena *arena, const char *text, const char *separators);
char *strings_join(struct arena *arena, const struct strings *list, const char *separator);
