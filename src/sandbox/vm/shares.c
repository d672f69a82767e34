#include "sandbox/vm/shares.h"

#include "lib/path.h"
#include "lib/text.h"
#include "proto/mcp_places.h"
#include "sandbox/vm/guest_config.h"

#include <sys/stat.h>

/* The system's directories have a share of their own, which the guest may cache. */
static bool is_system(const struct plan_mount *mount)
{
    return mount->kind == MOUNT_READ_ONLY && mount->system;
}

static bool lies_in_share(const struct sandbox_plan *plan, const char *path, bool system)
{
    list_each (mount, &plan->mounts)
        if (mount_is_from_host(mount) && is_system(mount) == system && path_within(path, mount->at))
            return true;
    return false;
}

int shares_check(const struct sandbox_plan *plan, struct error *err)
{
    list_each (mount, &plan->mounts) {
        struct stat status;
        bool special = mount_is_from_host(mount) && stat(mount->source, &status) == 0 &&
                       !S_ISDIR(status.st_mode) && !S_ISREG(status.st_mode);
        if (special || (mount->kind == MOUNT_DEVICE && !mount->system))
            return fail(err,
                        "%s: %s is a device, socket or pipe, and only files and directories reach "
                        "a microVM; remove it, or use `isolation: namespaces`",
                        mount->why, mount->at);
    }
    return 0;
}

static void add_under(struct sandbox_plan *to, const char *share, const struct plan_mount *mount)
{
    struct plan_mount *copy = list_push(to->arena, &to->mounts);
    *copy = *mount;
    copy->at = arena_printf(to->arena, "%s%s", share, mount->at);
}

struct sandbox_plan shares_for_qemu(const struct sandbox_plan *plan)
{
    struct sandbox_plan own = *plan;
    own.mounts = (__typeof__(own.mounts)){0};
    own.environment = (struct strings){arena_alloc(plan->arena, sizeof(char *)), 0};
    plan_add(&own, MOUNT_DIRECTORY, SHARE_SYSTEM, "", "");
    plan_add(&own, MOUNT_DIRECTORY, SHARE_FILES, "", "");
    list_each (mount, &plan->mounts) {
        bool mask = mount->kind == MOUNT_MASK || (mount->kind == MOUNT_OVERRIDE && mount->filtered);
        bool system = mask ? lies_in_share(plan, mount->at, true) : is_system(mount);
        if (system || (!mask && !mount_is_from_host(mount)))
            add_under(&own, "", mount);
        if (system)
            add_under(&own, SHARE_SYSTEM, mount);
        bool files =
            mask ? lies_in_share(plan, mount->at, false) : mount_is_from_host(mount) && !system;
        if (files)
            add_under(&own, SHARE_FILES, mount);
    }
    return own;
}

struct sandbox_plan shares_for_guest(const struct sandbox_plan *plan)
{
    struct sandbox_plan guest = *plan;
    const struct sandbox_account *account = &plan->account;
    guest.mounts = (__typeof__(guest.mounts)){0};
    guest.account = (struct sandbox_account){account->uid, account->uid, account->gid, account->gid,
                                             .from_root = true};
    list_each (mount, &plan->mounts) {
        struct plan_mount *copy = list_push(plan->arena, &guest.mounts);
        *copy = *mount;
        if (!mount_is_from_host(mount))
            continue;
        copy->kind = mount->kind == MOUNT_READ_ONLY || mount->kind == MOUNT_READ_ONLY_OVERLAY
                         ? MOUNT_READ_ONLY
                         : MOUNT_WRITABLE;
        copy->source = arena_printf(plan->arena, "%s%s",
                                    is_system(mount) ? SHARE_SYSTEM : SHARE_FILES, mount->at);
        if (text_equal(mount->at, MCP_INSIDE_LISTENERS))
            copy->source = GUEST_MCP_LISTENERS;
    }
    return guest;
}
