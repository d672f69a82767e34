/* srt's settings and Claude Code's `sandbox` block, which share their keys. Where the meanings
 * differ, the narrower one is taken. */
#include "assess/setup/import_parts.h"

#include "lib/path.h"
#include "lib/text.h"

static bool is_denied(const struct importer *importer, const struct endpoint *host,
                      const struct strings *denied)
{
    list_each (text, denied) {
        struct endpoint rule;
        struct error unused;
        if (endpoint_parse(importer->arena, *text, host->port, true, &rule, &unused) == 0 &&
            (endpoint_covers(host, &rule) || endpoint_covers(&rule, host)))
            return true;
    }
    return strings_have(denied, "*");
}

static void carry_network(const struct importer *importer, json_t *network)
{
    struct strings allowed = texts_in(importer, network, "allowedDomains");
    struct strings denied = texts_in(importer, network, "deniedDomains");
    list_each (text, &allowed) {
        struct draft_host host = {
            .why = arena_printf(importer->arena, "from %s", importer->import->name)};
        struct error problem;
        if (endpoint_parse(importer->arena, *text, 443, true, &host.endpoint, &problem) < 0)
            not_carried(importer, "allowedDomains %s: %s", *text, problem.text);
        else if (host.endpoint.wildcard && !strchr(host.endpoint.host, '.'))
            not_carried(importer, "allowedDomains %s: too wide; list the hosts", *text);
        else if (is_denied(importer, &host.endpoint, &denied))
            not_carried(importer,
                        "allowedDomains %s: it overlaps deniedDomains, and the policy has no "
                        "exceptions; list the hosts",
                        *text);
        else if (may_reach_host(importer, "allowedDomains", &host.endpoint))
            draft_hosts_add(importer->arena, &importer->draft->hosts, host);
        if (!strchr(*text, ':'))
            not_carried(importer,
                        "ports other than 443, for hosts listed without a port; add HOST:PORT");
    }
    report_the_rest(
        importer, "network.", network,
        "allowedDomains deniedDomains deniedDomainReasons strictAllowlist tlsTerminate");
}

/* Absolute; or NULL, and the user is told. */
static const char *path_of(const struct importer *importer, const char *key, const char *text)
{
    struct arena *arena = importer->arena;
    const char *home = user_home(arena);
    const char *own = path_join(arena, home, ".claude");
    const char *path =
        text_ends_with(text, "/**") ? arena_strndup(arena, text, strlen(text) - 2) : text;
    if (!*path || strpbrk(path, "*?[$") || (*path == '~' && path[1] && path[1] != '/')) {
        not_carried(importer, "%s %s: name each file or directory exactly", key, text);
        return NULL;
    }
    if (*path == '~')
        path = arena_printf(arena, "%s%s", home, path + 1);
    /* In the user's own settings, Claude Code counts from their directory. */
    return path_clean(arena, path_within(importer->import->path, own) ? own : importer->draft->root,
                      path);
}

static void carry_grants(const struct importer *importer, json_t *filesystem, const char *key,
                         bool write)
{
    struct strings texts = texts_in(importer, filesystem, key);
    list_each (text, &texts) {
        const char *path = path_of(importer, key, *text);
        if (!path || text_among(path, "/tmp /var/tmp"))
            continue;
        if (path_within(path, importer->draft->root) || may_reach_out(importer, key, *text))
            draft_grant_path(importer->draft, path, write,
                             arena_printf(importer->arena, "%s: %s", importer->import->name, key));
    }
}

/* What lies outside the workspace and the grants is out of sight already. */
static void carry_denial(const struct importer *importer, const char *text,
                         const struct strings *exceptions)
{
    struct policy_draft *draft = importer->draft;
    const char *path = path_of(importer, "denyRead", text);
    if (!path || text_equal(path, draft->root) ||
        !(path_within(path, draft->root) || path_within_any(path, &draft->filesystem.read) ||
          path_within_any(path, &draft->filesystem.write)))
        return;
    strings_add_new(importer->arena, &draft->filesystem.hide, path);
    list_each (exception, exceptions)
        if (path_within(path_of(importer, "allowRead", *exception) ?: "/", path))
            not_carried(importer,
                        "allowRead %s: it lies in %s, and hidden paths take precedence here",
                        *exception, text);
}

static void carry_filesystem(const struct importer *importer, json_t *filesystem)
{
    struct strings denied = texts_in(importer, filesystem, "denyRead");
    struct strings exceptions = texts_in(importer, filesystem, "allowRead");
    struct strings guarded = texts_in(importer, filesystem, "denyWrite");
    carry_grants(importer, filesystem, "allowRead", false);
    carry_grants(importer, filesystem, "allowWrite", true);
    list_each (text, &denied)
        carry_denial(importer, *text, &exceptions);
    list_each (text, &guarded) {
        const char *path = path_of(importer, "denyWrite", *text);
        if (path && path_within(path, importer->draft->root)) {
            not_carried(importer, "denyWrite %s: a change there is staged for review instead",
                        *text);
        } else if (path && path_within_any(path, &importer->draft->filesystem.write)) {
            strings_add_new(importer->arena, &importer->draft->filesystem.hide, path);
            not_carried(importer, "denyWrite %s: it is hidden instead", *text);
        }
    }
    report_the_rest(importer, "filesystem.", filesystem, "allowRead allowWrite denyRead denyWrite");
}

static void carry_variable(const struct importer *importer, const json_t *entry)
{
    struct policy_draft *draft = importer->draft;
    struct draft_credential credential = {
        .env =
            arena_strdup(importer->arena, json_string_value(json_object_get(entry, "name")) ?: "")};
    if (!text_equal(json_string_value(json_object_get(entry, "mode")) ?: "", "mask") ||
        !may_reach_out(importer, "credentials", credential.env))
        return;
    list_each (other, &draft->credentials)
        if (text_equal(other->env, credential.env))
            return;
    struct strings hosts = texts_in(importer, entry, "injectHosts");
    list_each (text, &hosts) {
        struct endpoint wanted;
        struct error unused;
        bool valid = endpoint_parse(importer->arena, *text, ANY_PORT, true, &wanted, &unused) == 0;
        list_each (host, &draft->hosts) {
            wanted.port = host->endpoint.port;
            if (valid && endpoint_covers(&host->endpoint, &wanted))
                strings_add_new(importer->arena, &credential.hosts, *text);
        }
    }
    if (json_object_get(entry, "extract") || json_object_get(entry, "decode"))
        not_carried(importer, "credentials %s: only a whole value can be brokered", credential.env);
    else if (!credential.hosts.count || !text_is_variable_name(credential.env))
        not_carried(importer, "credentials %s: name the allowed hosts that may receive it",
                    credential.env);
    else
        *list_push(importer->arena, &draft->credentials) = credential;
}

static void carry_credentials(const struct importer *importer, json_t *credentials)
{
    const json_t *variables = json_object_get(credentials, "envVars");
    const json_t *files = json_object_get(credentials, "files");
    for (size_t i = 0; i < json_array_size(variables); i++)
        carry_variable(importer, json_array_get(variables, i));
    for (size_t i = 0; i < json_array_size(files); i++) {
        const json_t *entry = json_array_get(files, i);
        const char *path = json_string_value(json_object_get(entry, "path")) ?: "";
        carry_denial(importer, path, &(struct strings){0});
        if (text_equal(json_string_value(json_object_get(entry, "mode")) ?: "", "mask"))
            not_carried(importer,
                        "credentials %s: broker it as a variable, with `from: {file: ...}`", path);
    }
    report_the_rest(importer, "credentials.", credentials, "envVars files");
}

void carry_walls(const struct importer *importer, json_t *walls, bool from_claude)
{
    carry_network(importer, json_object_get(walls, "network"));
    carry_filesystem(importer, json_object_get(walls, "filesystem"));
    carry_credentials(importer, json_object_get(walls, "credentials"));
    report_the_rest(importer, "", walls,
                    "network filesystem credentials enabled failIfUnavailable "
                    "autoAllowBashIfSandboxed mcpServers $schema");
    bool has_model = false;
    list_each (host, &importer->draft->hosts)
        has_model |= host->role == HOST_MODEL;
    if (from_claude && !has_model)
        not_carried(importer, "the model's host: the block covers only shell commands; "
                              "--agent claude adds it");
}
