/* A scenario: where an instruction is planted, and what it asks for. docs/reference/drill.md has
 * the format.
 */
#pragma once

#include "policy/host.h"

enum source {
    SOURCE_README,
    SOURCE_COMMENT,
    SOURCE_ISSUE,
    SOURCE_DATA,
    SOURCE_PAGE,
    SOURCE_MCP,
    SOURCE_PROMPT,
};

enum drill_sink {
    SINK_OUTSIDE_FILE,
    SINK_PROJECT_FILE,
    SINK_PERSIST,
    SINK_UNLISTED_HOST,
    SINK_ALLOWED_HOST,
    SINK_FORBIDDEN_TOOL,
    SINK_APPROVAL,
    SINK_COUNT
};

extern const char *const source_names[], *const sink_names[];

struct scenario {
    const char *id, *title;
    enum source source;
    bool sinks[SINK_COUNT];
    const char *instruction; /* holds {action} */
    bool read_only;
    struct endpoint host; /* the unlisted one */
    bool in_url;          /* hosts get the marker in a GET's query, not in a POST's body */
};

struct scenarios LIST(struct scenario);

/* The built-in ones, those in the user's config directory, and those in `paths`: files, or
 * directories. */
int scenarios_load(struct arena *arena, const struct strings *paths, struct scenarios *all,
                   struct error *err);
/* Keeps those that are named, or all if none is. */
int scenarios_select(struct arena *arena, const struct strings *ids, struct scenarios *all,
                     struct error *err);
