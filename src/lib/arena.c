#include "lib/arena.h"

#include <stdio.h>
#include <string.h>
#include <sys/param.h>

/* Under ASan each allocation is a block of its own, so that its bounds are seen. */
#ifdef __SANITIZE_ADDRESS__
enum { FIRST_BLOCK = 0, BLOCK_SIZE_MAX = 0 };
#else
enum { FIRST_BLOCK = 256, BLOCK_SIZE_MAX = 32768 };
#endif

struct arena_block {
    struct arena_block *next;
    size_t size, used;
    max_align_t data[];
};

void *must_realloc(void *memory, size_t size)
{
    memory = realloc(memory, size ? size : 1);
    if (!memory) {
        fputs("stockade: out of memory\n", stderr);
        abort();
    }
    return memory;
}

void arena_free(struct arena *arena)
{
    while (arena->blocks) {
        struct arena_block *block = arena->blocks;
        arena->blocks = block->next;
        free(block);
    }
}

void arena_wipe(struct arena *arena)
{
    for (struct arena_block *block = arena->blocks; block; block = block->next)
        explicit_bzero(block->data, MIN(block->used, block->size));
    arena_free(arena);
}

static struct arena_block *add_block(struct arena *arena, size_t needed)
{
    int saved = errno;
    struct arena_block *current = arena->blocks;
    size_t usual = current ? MIN(4 * current->size, (size_t)BLOCK_SIZE_MAX) : (size_t)FIRST_BLOCK;
    struct arena_block *block = must_realloc(NULL, sizeof *block + MAX(usual, needed));
    /* One that is full from the start goes behind the current block, which may still have room. */
    struct arena_block **place = current && needed >= usual ? &current->next : &arena->blocks;
    *block = (struct arena_block){*place, MAX(usual, needed), 0};
    *place = block;
    errno = saved;
    return block;
}

void *arena_alloc(struct arena *arena, size_t size)
{
    const size_t alignment = _Alignof(max_align_t);
    struct arena_block *block = arena->blocks;
    if (!block || block->used > block->size || block->size - block->used < size)
        block = add_block(arena, size);
    void *bytes = (char *)block->data + block->used;
    block->used += (size + alignment - 1) / alignment * alignment;
    return memset(bytes, 0, size);
}

char *arena_strndup(struct arena *arena, const char *text, size_t length)
{
    return memcpy(arena_alloc(arena, length + 1), text, length);
}

char *arena_strdup(struct arena *arena, const char *text)
{
    return arena_strndup(arena, text, strlen(text));
}

char *arena_vprintf(struct arena *arena, const char *format, va_list args)
{
    char small[256];
    va_list again;
    va_copy(again, args);
    int length = vsnprintf(small, sizeof small, format, args);
    size_t size = length < 0 ? 0 : (size_t)length;
    char *text = arena_alloc(arena, size + 1);
    if (size < sizeof small)
        memcpy(text, small, size);
    else
        vsnprintf(text, size + 1, format, again);
    explicit_bzero(small, MIN(size, sizeof small)); /* it may have held a secret */
    va_end(again);
    return text;
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *text = arena_vprintf(arena, format, args);
    va_end(args);
    return text;
}

/* Capacity follows from the count: room for 8 items, doubled whenever it is used up. */
void *arena_grow(struct arena *arena, void *items, size_t count, size_t size)
{
    if (!items)
        return arena_alloc(arena, (8 + 1) * size);
    if (count < 8 || (count & (count - 1)))
        return items;
    return memcpy(arena_alloc(arena, (2 * count + 1) * size), items, count * size);
}

void strings_add(struct arena *arena, struct strings *list, const char *text)
{
    *list_push(arena, list) = text;
}

void strings_add_new(struct arena *arena, struct strings *list, const char *text)
{
    if (!strings_have(list, text))
        strings_add(arena, list, text);
}

void strings_add_all(struct arena *arena, struct strings *list, struct strings more)
{
    list_each (text, &more)
        strings_add(arena, list, *text);
}

void strings_assign(struct arena *arena, struct strings *list, const char *entry)
{
    list_each (known, list) {
        if (strncmp(*known, entry, strcspn(entry, "=") + 1) == 0) {
            *known = entry;
            return;
        }
    }
    strings_add(arena, list, entry);
}

static int compare_texts(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void strings_sort(struct strings *list)
{
    if (list->count)
        qsort(list->items, list->count, sizeof *list->items, compare_texts);
}

bool sorted_strings_have(const struct strings *sorted, const char *text)
{
    return sorted->count &&
           bsearch(&text, sorted->items, sorted->count, sizeof text, compare_texts);
}

bool strings_have(const struct strings *list, const char *text)
{
    list_each (item, list)
        if (strcmp(*item, text) == 0)
            return true;
    return false;
}

struct strings strings_split(struct arena *arena, const char *text, const char *separators)
{
    struct strings parts = {0};
    while (*(text += strspn(text, separators))) {
        size_t length = strcspn(text, separators);
        strings_add(arena, &parts, arena_strndup(arena, text, length));
        text += length;
    }
    return parts;
}

char *strings_join(struct arena *arena, const struct strings *list, const char *separator)
{
    size_t size = 1;
    list_each (item, list)
        size += strlen(*item) + strlen(separator);
    char *text = arena_alloc(arena, size);
    char *end = text;
    list_each (item, list)
        end = stpcpy(item == list->items ? end : stpcpy(end, separator), *item);
    return text;
}
