#include "policy/trust.h"

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "base/units.h"

#include <fcntl.h>
#include <sodium.h>

/* One record a path, named by the path's hash: "version 1", the content's hash, the path. */
static const char *record_path(struct arena *arena, const char *path)
{
    unsigned char digest[crypto_hash_sha256_BYTES];
    crypto_hash_sha256(digest, (const unsigned char *)path, strlen(path));
    return arena_printf(arena, "%s/trusted/%s", state_folder(arena),
                        text_hex(arena, digest, sizeof digest));
}

static const char *record_text(struct arena *arena, const struct policy *policy)
{
    return arena_printf(arena, "version 1\n%s\n%s", policy->sha256, policy->path);
}

enum trust trust_lookup(struct arena *arena, const struct policy *policy)
{
    const char *record = file_text(arena, record_path(arena, policy->path));
    if (!record)
        return TRUST_NEVER_GIVEN;
    return text_equal(record, record_text(arena, policy)) ? TRUST_CURRENT : TRUST_OUTDATED;
}

int trust_give(struct arena *arena, const struct policy *policy, struct error *err)
{
    const char *path = record_path(arena, policy->path);
    scoped_buffer record = {0};
    buffer_printf(&record, "%s\n", record_text(arena, policy));
    if (make_folders(path_parent(arena, path), 0700) < 0 ||
        file_replace(AT_FDCWD, path, 0600, &record, true) < 0)
        return fail_errno(err, "cannot record trust under %s (set XDG_STATE_HOME to move it)",
                          state_folder(arena));
    return 0;
}

int trust_revoke(struct arena *arena, const char *path, struct error *err)
{
    if (unlink(record_path(arena, path)) < 0 && errno != ENOENT)
        return fail_errno(err, "cannot remove the record under %s", state_folder(arena));
    return 0;
}

struct grants {
    struct arena *arena;
    struct strings lines;
};

static void grant(struct grants *grants, const char *kind, const char *what)
{
    strings_add(grants->arena, &grants->lines, arena_printf(grants->arena, "%-18s %s", kind, what));
}

static void grant_each(struct grants *grants, const char *kind, const struct strings *list)
{
    list_each (item, list)
        grant(grants, kind, *item);
}

/* A repository can ship a link, so the place that a path leads to is shown with it. */
static void grant_paths(struct grants *grants, const char *kind, const struct strings *paths)
{
    list_each (path, paths) {
        const char *real = path_resolve(grants->arena, *path);
        grant(grants, kind,
              text_equal(real, *path) ? real
                                      : arena_printf(grants->arena, "%s -> %s", *path, real));
    }
}

static void grant_hosts(struct grants *grants, const char *kind, const struct endpoints *hosts)
{
    list_each (host, hosts)
        grant(grants, kind, endpoint_text(grants->arena, host));
}

static void grant_scope(struct grants *grants, const struct scope_policy *scope)
{
    grant_hosts(grants, "checks may dial", &scope->targets);
    grant_hosts(grants, "checks may dial", &scope->kube_api);
    grant_hosts(grants, "checks may dial", &scope->metadata.listed);
    if (scope->metadata.well_known)
        grant(grants, "checks may dial", "the cloud metadata addresses");
    if (scope->proxy)
        grant(grants, "checks may dial", "the sandbox's proxy, on any machine");
}

struct strings trust_grants(struct arena *arena, const struct policy *policy)
{
    struct grants grants = {.arena = arena};
    if (policy->workspace.mode == WORKSPACE_LIVE)
        grant(&grants, "write", "the workspace, at once and with no review");
    if (policy->workspace.mode == WORKSPACE_READ_ONLY && policy->workspace.output)
        grant(&grants, "write", policy->workspace.output);
    if (policy->nesting)
        grant(&grants, "nest", "sandboxes of its own, with Landlock's file rules off");
    grant_paths(&grants, "read", &policy->filesystem.read);
    grant_paths(&grants, "write", &policy->filesystem.write);
    grant_each(&grants, "keep between runs", &policy->filesystem.keep);
    grant_each(&grants, "pass variable", &policy->environment.pass);
    list_each (variable, &policy->environment.set)
        grant(&grants, "set variable", arena_strndup(arena, *variable, strcspn(*variable, "=")));
    grant_hosts(&grants, "reach", &policy->network.allow);
    grant_scope(&grants, &policy->scope);
    list_each (entry, &policy->accept)
        grant(&grants, "excuse",
              arena_printf(arena, "%s until %s (%s: %s)", catalogue[entry->check].id,
                           format_date(arena, entry->until), entry->owner, entry->why));
    grant_each(&grants, "leave unscanned", &policy->scan.exclude);
    if (policy->scan.baseline)
        grant(&grants, "excuse findings in", policy->scan.baseline);
    return grants.lines;
}
