/* Lists of MCP servers. No secret is copied: a policy is meant to be committed. */
#include "assess/setup/import_parts.h"

#include "lib/redact.h"
#include "lib/secret.h"
#include "lib/text.h"
#include "lib/url.h"
#include "sandbox/registries.h"

#include <ctype.h>

enum { NAME_LENGTH_MAX = 48, SERVERS_MAX = 32, TOKEN_LENGTH_MIN = 20 };

static void carry_variable(const struct importer *importer, struct draft_server *server,
                           const char *name, const char *value)
{
    struct arena *arena = importer->arena;
    const char *entry = arena_printf(arena, "%s=%s", name, value ?: "");
    const char *key = arena_printf(arena, "server %s, env", server->name);
    size_t length;
    if (name_suggests_secret(name, strlen(name)) || url_credential(entry, &length) ||
        value_looks_secret(entry))
        not_carried(importer, "%s %s: a secret; list it under mcp.%s.credentials, with its hosts",
                    key, name, server->name);
    else if (value && text_is_variable_name(name) && !strstr(value, "${"))
        strings_add(arena, &server->environment.set, entry);
    else if (!value || !text_is_variable_name(name) ||
             !text_equal(value, arena_printf(arena, "${%s}", name)))
        not_carried(importer, "%s %s: only plain text can be set", key, name);
    else if (may_reach_out(importer, key, name))
        strings_add(arena, &server->environment.pass, arena_strdup(arena, name));
}

/* Returns why it cannot be carried, or NULL. */
static const char *read_command_of(const struct importer *importer, const json_t *entry,
                                   struct draft_server *server)
{
    struct arena *arena = importer->arena;
    struct strings arguments = texts_in(importer, entry, "args");
    strings_add(arena, &server->command,
                arena_strdup(arena, json_string_value(json_object_get(entry, "command")) ?: ""));
    list_each (word, &arguments)
        strings_add(arena, &server->command, text_equal(*word, "${workspaceFolder}") ? "." : *word);
    struct strings redacted = redact_argv(arena, &server->command);
    for (size_t i = 0; i < server->command.count; i++) {
        const char *word = server->command.items[i];
        if (!word[strspn(word, " \t\n")])
            return "its command, or a word of it, is empty";
        if (!text_equal(word, redacted.items[i]))
            return "its command line seems to hold a secret; add the server by hand";
        if (strstr(word, "${"))
            return "its command line has a variable to expand; add the server by hand";
    }
    return NULL;
}

/* Some hosted servers give each user a secret address. The agent is told a server's URL. */
static bool path_may_hold_token(struct arena *arena, const char *url)
{
    const struct strings parts = strings_split(arena, url_split(arena, url).path, "/");
    list_each (part, &parts)
        if (strlen(*part) >= TOKEN_LENGTH_MIN && strpbrk(*part, "0123456789"))
            return true;
    return !registries_clean(arena, url);
}

static const char *read_url_of(const struct importer *importer, const json_t *entry,
                               struct draft_server *server)
{
    struct draft_host host = {
        .role = HOST_MCP, .why = arena_printf(importer->arena, "the MCP server %s", server->name)};
    if (text_equal(json_string_value(json_object_get(entry, "type")) ?: "", "sse"))
        return "the firewall speaks Streamable HTTP, not the older SSE transport";
    if (!url_endpoint(importer->arena, server->url, &host.endpoint) || strpbrk(server->url, "@?$"))
        return "its URL has a login, a query or a variable, or is not HTTP; add the server by hand";
    if (path_may_hold_token(importer->arena, server->url))
        return "its URL seems to hold a secret; add the server by hand";
    if (!may_reach_host(importer, "url", &host.endpoint))
        return "its host is not granted";
    draft_hosts_add(importer->arena, &importer->draft->hosts, host);
    return NULL;
}

static const char *read_server(const struct importer *importer, const json_t *entry,
                               struct draft_server *server)
{
    if (json_is_true(json_object_get(entry, "disabled")))
        return "it is disabled";
    if (!*server->name || importer->draft->servers.count == SERVERS_MAX)
        return "it has no name, or there are too many";
    list_each (other, &importer->draft->servers)
        if (text_equal(other->name, server->name))
            return "another has that name";
    return server->url ? read_url_of(importer, entry, server)
                       : read_command_of(importer, entry, server);
}

/* As much of it as the policy takes. */
static const char *server_name(struct arena *arena, const char *name)
{
    char *plain = arena_strndup(arena, name, strnlen(name, NAME_LENGTH_MAX));
    for (char *c = plain; *c; c++)
        *c = isalnum((unsigned char)*c) || *c == '_' ? *c : '-';
    return plain + strspn(plain, "-");
}

bool server_downloads_itself(const struct draft_server *server)
{
    return !server->url && text_among(*server->command.items, "npx uvx pipx bunx");
}

static void carry_server(const struct importer *importer, const char *name, json_t *entry)
{
    struct arena *arena = importer->arena;
    const char *url = json_string_value(json_object_get(entry, "httpUrl"))
                          ?: json_string_value(json_object_get(entry, "url"));
    struct draft_server server = {.name = server_name(arena, name),
                                  .url = url ? arena_strdup(arena, url) : NULL};
    const char *objection = read_server(importer, entry, &server);
    if (objection) {
        not_carried(importer, "server %s: %s", name, objection);
        return;
    }
    json_t *variables = url ? NULL : json_object_get(entry, "env");
    for (void *at = json_object_iter(variables); at; at = json_object_iter_next(variables, at))
        carry_variable(importer, &server, json_object_iter_key(at),
                       json_string_value(json_object_iter_value(at)));
    if (json_object_size(json_object_get(entry, "headers")))
        not_carried(importer, "server %s, headers: list a token under `credentials`", name);
    if (!url && (text_equal(*server.command.items, "docker") ||
                 (server_downloads_itself(&server) && !importer->can_ask)))
        not_carried(importer,
                    "server %s, network: %s will have no network; install the server and name its "
                    "program, or add mcp.%s.network.allow",
                    name, *server.command.items, server.name);
    report_the_rest(importer, arena_printf(arena, "server %s, ", name), entry,
                    "type command args env url httpUrl headers");
    *list_push(arena, &importer->draft->servers) = server;
}

void carry_servers(const struct importer *importer, json_t *servers)
{
    for (void *at = json_object_iter(servers); at; at = json_object_iter_next(servers, at))
        carry_server(importer, json_object_iter_key(at), json_object_iter_value(at));
}
