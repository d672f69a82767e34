#include "policy/places.h"

#include "lib/address.h"
#include "lib/path.h"
#include "lib/text.h"
#include "policy/agents.h"

#include <fnmatch.h>

enum { MATCHES_MAX = 1024 }; /* for one pattern in one directory */

bool place_is_public(const char *name)
{
    return text_among(name, "config authorized_keys authorized_keys2 known_hosts known_hosts.old "
                            "allowed_signers rc environment .env.example .env.sample .env.template "
                            ".env.dist") ||
           text_ends_with(name, ".pub");
}

static void expand(struct arena *arena, const char *base, const char *pattern,
                   struct strings *paths)
{
    const char *wild = strpbrk(pattern, "*?");
    if (!wild) {
        strings_add_new(arena, paths, path_join(arena, base, pattern));
        return;
    }
    while (wild > pattern && wild[-1] != '/')
        wild--;
    const char *directory =
        path_join(arena, base, arena_strndup(arena, pattern, (size_t)(wild - pattern)));
    const char *part = arena_strndup(arena, wild, strcspn(wild, "/"));
    const char *rest = wild + strlen(part);
    scoped_dir dir = opendir(directory);
    size_t matches = 0;
    for (const struct dirent *entry; dir && matches < MATCHES_MAX && (entry = readdir(dir));) {
        if (fnmatch(part, entry->d_name, FNM_PERIOD) != 0 || place_is_public(entry->d_name))
            continue;
        expand(arena, path_join(arena, directory, entry->d_name), rest + (*rest == '/'), paths);
        matches++;
    }
}

/* Variables hold a path, a list of them, or a socket's URL; tmux and D-Bus add more after a comma.
 */
static struct strings variable_paths(struct arena *arena, const char *name)
{
    const char *value = getenv(name);
    if (!value && text_equal(name, "XDG_RUNTIME_DIR"))
        value = arena_printf(arena, "/run/user/%u", getuid());
    struct strings paths = {0};
    if (value && text_after(value, "unix://"))
        value += strlen("unix://");
    else if (value && text_after(value, "unix:path="))
        value += strlen("unix:path=");
    if (value && *value == '/')
        paths = strings_split(arena, arena_strndup(arena, value, strcspn(value, ",")), ":");
    return paths;
}

struct strings place_patterns(struct arena *arena, enum check check)
{
    struct strings patterns = strings_split(arena, catalogue[check].places ?: "", " ");
    struct strings of_agents = {0};
    if (check == SECRETS_AGENT_LOGINS)
        of_agents = agents_files(arena, AGENT_LOGINS);
    else if (check == PERSIST_WORKSPACE_CONFIG)
        of_agents = agents_files(arena, AGENT_WORKSPACE_CONFIG);
    strings_add_all(arena, &patterns, of_agents);
    return patterns;
}

struct strings places_for(struct arena *arena, enum check check, const struct strings *homes,
                          const char *workspace)
{
    struct strings paths = {0};
    struct strings patterns = place_patterns(arena, check);
    list_each (each, &patterns) {
        const char *pattern = *each;
        size_t first = strcspn(pattern, "/");
        struct strings bases = {0};
        if (*pattern == '~')
            bases = *homes;
        else if (*pattern == '$')
            bases = variable_paths(arena, arena_strndup(arena, pattern + 1, first - 1));
        else
            strings_add(arena, &bases, *pattern == '.' ? workspace : "/");
        list_each (base, &bases)
            expand(arena, *base, pattern + first + (pattern[first] == '/'), &paths);
    }
    return paths;
}

bool is_metadata_address(const char *host)
{
    scoped_arena scratch = {0};
    union address address;
    if (!address_from_host(host, 0, &address))
        return text_among(host, "metadata metadata.google.internal");
    /* A name can resolve to an IPv4-mapped IPv6 address. */
    host = address_host(&scratch, &address);
    host = text_after(host, "::ffff:") ?: host;
    return text_among(host, METADATA_ADDRESSES) || text_after(host, "169.254.");
}
