#include "assess/setup/draft.h"

#include "lib/path.h"
#include "lib/text.h"
#include "lib/url.h"
#include "policy/tier.h"

void draft_leave_out(struct policy_draft *draft, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    strings_add_new(draft->arena, &draft->left_out, arena_vprintf(draft->arena, format, args));
    va_end(args);
}

void draft_hosts_add(struct arena *arena, struct draft_hosts *hosts, struct draft_host host)
{
    list_each (other, hosts)
        if (text_equal(endpoint_text(arena, &other->endpoint),
                       endpoint_text(arena, &host.endpoint)))
            return;
    *list_push(arena, hosts) = host;
}

const char *draft_host_text(struct arena *arena, const struct endpoint *endpoint)
{
    const char *text = endpoint_text(arena, endpoint);
    return text_ends_with(text, ":443") ? arena_strndup(arena, text, strlen(text) - 4) : text;
}

const char *draft_port_text(struct arena *arena, struct published_port port)
{
    if (port.host == port.inside)
        return arena_printf(arena, "%u", port.inside);
    return arena_printf(arena, "\"%u:%u\"", port.host, port.inside);
}

bool url_endpoint(struct arena *arena, const char *url, struct endpoint *endpoint)
{
    const struct url parts = url_split(arena, url);
    struct error unused;
    return endpoint_from_url(arena, &parts, endpoint, &unused) == 0;
}

static const char *objection_to(struct policy_draft *draft, const char *path, bool write)
{
    struct arena *arena = draft->arena;
    const char *real = path_resolve(arena, path);
    const char *secret = tier_exposed_secret(arena, &(struct policy){.root = draft->root}, path);
    if (path_within(path_resolve(arena, user_home(arena)), real) ||
        path_within(path_resolve(arena, state_directory(arena)), real) ||
        path_within(draft->root, real))
        return "it holds your home directory, the project or Stockade's state; name the "
               "directories that are needed";
    if (secret)
        return arena_printf(arena, "it would show %s", secret);
    if (write && draft->tier >= TIER_UNVETTED)
        return "this tier stages every write";
    return NULL;
}

void draft_grant_path(struct policy_draft *draft, const char *path, bool write, const char *origin)
{
    /* The sandbox has the workspace, and temp directories of its own. */
    if (path_within(path, draft->root) || text_among(path, "/tmp /var/tmp"))
        return;
    const char *objection = objection_to(draft, path, write);
    if (objection)
        draft_leave_out(draft, "%s %s: %s", origin, path, objection);
    else
        strings_add_new(draft->arena, write ? &draft->filesystem.write : &draft->filesystem.read,
                        path);
}
