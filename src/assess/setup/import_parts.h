/* What the files that carry settings over share. */
#pragma once

#include "assess/setup/import.h"

struct importer {
    struct arena *arena;
    const struct import *import;
    struct policy_draft *draft;
    bool can_ask; /* a server that downloads itself will be able to ask for its hosts */
};

void not_carried(const struct importer *importer, const char *format, ...) PRINTF_LIKE(2);
/* Whether this file may grant something of the user's own: a path, a variable, a credential. If
 * not, the user is told. */
bool may_reach_out(const struct importer *importer, const char *key, const char *what);
/* The same for a host: the project's own file can add only a public one. */
bool may_reach_host(const struct importer *importer, const char *key, const struct endpoint *host);
struct strings texts_in(const struct importer *importer, const json_t *object, const char *key);
/* Tells the user of each setting in `object` that is set, and is not among `known`. */
void report_the_rest(const struct importer *importer, const char *prefix, json_t *object,
                     const char *known);

/* A new object with the servers of every list in the file. */
json_t *servers_in(json_t *settings, const char *root);
/* The same for the `mcp_servers` tables of Codex's settings. */
json_t *servers_in_toml(struct arena *arena, const char *text);

bool server_downloads_itself(const struct draft_server *server);

void carry_walls(const struct importer *importer, json_t *walls, bool from_claude);
void carry_servers(const struct importer *importer, json_t *servers);
