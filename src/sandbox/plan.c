/* From a policy to the sandbox's file tree, which is built up from nothing. Links are followed
 * here, once; set-up follows none.
 *
 * The order in plan_make() matters. Toolchains and guards look at what is already shown or
 * writable, and masks come last, since they remove whatever lies below them. */
#include "sandbox/plan.h"

#include "lib/file.h"
#include "lib/path.h"
#include "lib/text.h"
#include "policy/places.h"
#include "policy/tier.h"
#include "policy/user_layer.h"
#include "sandbox/conversation.h"
#include "workspace/git/borrow.h"
#include "workspace/hidden.h"

#include <fcntl.h>
#include <sys/stat.h>

enum { LINKS_MAX = 40 };

struct plan_mount *plan_add(struct sandbox_plan *plan, enum plan_mount_kind kind, const char *at,
                            const char *source, const char *why)
{
    list_each (mount, &plan->mounts)
        if (mount->kind == kind && text_equal(mount->at, at) && text_equal(mount->source, source))
            return mount;
    struct plan_mount *mount = list_push(plan->arena, &plan->mounts);
    *mount = (struct plan_mount){.kind = kind, .at = at, .source = source, .why = why};
    return mount;
}

static const char *follow(struct sandbox_plan *plan, const char *path, struct strings *links)
{
    const char *real = "/";
    struct strings names = strings_split(plan->arena, path, "/");
    list_each (name, &names) {
        const char *next = path_clean(plan->arena, real, *name);
        const char *target =
            links->count < LINKS_MAX ? path_link(plan->arena, AT_FDCWD, next) : NULL;
        if (target) {
            strings_add(plan->arena, links, next);
            plan_add(plan, MOUNT_LINK, next, target, "as on the host");
            next =
                follow(plan, *target == '/' ? target : path_join(plan->arena, real, target), links);
        }
        real = next;
    }
    return real;
}

const char *plan_follow(struct sandbox_plan *plan, const char *path)
{
    return follow(plan, path, &(struct strings){0});
}

const char *plan_follow_fixed(struct sandbox_plan *plan, const char *path)
{
    struct strings links = {0};
    const char *real = follow(plan, path, &links);
    list_each (link, &links)
        list_each (place, &plan->changeable)
            if (path_within(*link, *place) && !path_within(real, *place))
                return NULL;
    return real;
}

static bool shows_host(const struct plan_mount *mount)
{
    return !mount->kept && mount_is_from_host(mount);
}

const struct plan_mount *plan_host_mount(const struct sandbox_plan *plan, const char *path)
{
    const struct plan_mount *inner = NULL;
    list_each (mount, &plan->mounts)
        if ((shows_host(mount) || mount->kept || mount->kind == MOUNT_DIRECTORY) &&
            path_within(path, mount->at) && (!inner || strlen(mount->at) >= strlen(inner->at)))
            inner = mount;
    return inner && shows_host(inner) ? inner : NULL;
}

void plan_notify(struct sandbox_plan *plan, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    strings_add_new(plan->arena, &plan->notices, arena_vprintf(plan->arena, format, arguments));
    va_end(arguments);
}

static void add_system(struct sandbox_plan *plan)
{
    static const char *const links[][2] = {
        {"/dev/fd", "/proc/self/fd"},       {"/dev/stdin", "/proc/self/fd/0"},
        {"/dev/stdout", "/proc/self/fd/1"}, {"/dev/stderr", "/proc/self/fd/2"},
        {"/dev/ptmx", "pts/ptmx"},
    };
    struct arena *arena = plan->arena;
    struct strings paths = strings_split(arena, SYSTEM_DIRECTORIES, " ");
    list_each (path, &paths) {
        const char *real = access(*path, F_OK) == 0 ? plan_follow(plan, *path) : NULL;
        if (real && !plan_host_mount(plan, real))
            plan_add(plan, MOUNT_READ_ONLY, real, real, "the system")->system = true;
    }
    paths = strings_split(arena, "/dev/null /dev/zero /dev/full /dev/random /dev/urandom /dev/tty",
                          " ");
    list_each (path, &paths)
        plan_add(plan, MOUNT_DEVICE, *path, *path, "")->system = true;
    for (size_t i = 0; i < COUNT(links); i++)
        plan_add(plan, MOUNT_LINK, links[i][0], links[i][1], "");
    plan_add(plan, MOUNT_TERMINALS, "/dev/pts", "", "");
    plan_add(plan, MOUNT_PROC, "/proc", "", "");
    paths = strings_split(arena, "/tmp /var/tmp /dev/shm", " ");
    list_each (path, &paths)
        plan_add(plan, MOUNT_DIRECTORY, *path, "", "scratch");
    plan_add(plan, MOUNT_DIRECTORY, plan_follow(plan, plan->home), "", "home");
}

/* A mount guards a name only while no directory above it can be renamed, so those become mounts
 * too.
 */
static void pin_directories_above(struct sandbox_plan *plan, const char *path)
{
    for (const char *at = path_parent(plan->arena, path); at[1];
         at = path_parent(plan->arena, at)) {
        const struct plan_mount *outer = plan_host_mount(plan, at);
        if (outer && outer->kind == MOUNT_WRITABLE && !text_equal(outer->at, at))
            plan_add(plan, MOUNT_WRITABLE, at, at, "so that it cannot be renamed")->owners = true;
    }
}

static void add_layers(struct sandbox_plan *plan, const struct workspace *workspace)
{
    static const enum plan_mount_kind kinds[] = {
        [LAYER_COPY] = MOUNT_COPY,         [LAYER_READ_ONLY_COPY] = MOUNT_READ_ONLY,
        [LAYER_OVERLAY] = MOUNT_OVERLAY,   [LAYER_READ_ONLY] = MOUNT_READ_ONLY,
        [LAYER_WRITABLE] = MOUNT_WRITABLE,
    };
    list_each (layer, &workspace->layers) {
        bool copied = layer->kind == LAYER_COPY || layer->kind == LAYER_READ_ONLY_COPY;
        pin_directories_above(plan, layer->at);
        *list_push(plan->arena, &plan->mounts) = (struct plan_mount){
            .kind = kinds[layer->kind],
            .at = layer->at,
            .source = layer->source,
            .upper = layer->upper,
            .work = layer->work,
            .why = text_equal(layer->at, BORROWED_INSIDE) ? "git's objects" : "the workspace",
            .owners = true,
            .copied = copied};
        if (!path_within(layer->at, plan->policy->root) && !text_equal(layer->at, BORROWED_INSIDE))
            strings_add(plan->arena, &plan->shown, layer->at);
    }
}

/* An MCP server may be granted a file that the agent's copy has only a stand-in for. */
static bool is_emptied(const struct workspace *workspace, const char *path)
{
    return workspace->staged && hidden_paths_have(&workspace->hidden, path);
}

static int add_grants(struct sandbox_plan *plan, const struct workspace *workspace,
                      const struct strings *paths, bool writable, struct error *err)
{
    const char *root = plan->policy->root;
    const char *key = writable ? "filesystem.write" : "filesystem.read";
    list_each (path, paths) {
        if (access(*path, F_OK) < 0) {
            plan_notify(plan, "%s: %s does not exist, so it grants nothing", key, *path);
            continue;
        }
        const char *real = plan_follow_fixed(plan, *path);
        if (!real)
            return fail(err,
                        "%s: %s is a link out of the workspace or a writable directory, which an "
                        "agent could point elsewhere; if you mean %s, name that itself",
                        key, *path, path_resolve(plan->arena, *path));
        if (text_equal(real, "/") || path_within(real, "/proc") || text_equal(real, "/dev"))
            return fail(err, "%s: %s cannot be granted whole; name the directories that are needed",
                        key, real);
        if (path_within(real, state_directory(plan->arena)) ||
            (writable && path_within(real, path_join(plan->arena, root, ".git"))))
            return fail(err, "%s: %s is never shared with a sandbox; remove it", key, real);
        if (writable && text_equal(real, root))
            return fail(err, "%s names the workspace; use `workspace: {mode: live}` instead", key);
        struct stat status;
        bool device = stat(real, &status) == 0 && S_ISCHR(status.st_mode);
        const struct plan_mount *outer = plan_host_mount(plan, real);
        if (!writable && ((path_within(real, root) && !is_emptied(workspace, real)) ||
                          (outer && outer->kind == MOUNT_WRITABLE)))
            continue;
        enum plan_mount_kind kind = MOUNT_READ_ONLY_OVERLAY;
        if (writable)
            kind = device ? MOUNT_DEVICE : MOUNT_WRITABLE;
        plan_add(plan, kind, real, real, key)->owners = !device;
        if (writable)
            plan_devices_in(plan, real, key);
        else if (device)
            plan_notify(plan, "%s: %s is a device, which opens only under filesystem.write", key,
                        real);
    }
    return 0;
}

/* A toolchain may hold the place of its cache. Only an overlay can be given a missing one. */
static void make_room_for(struct sandbox_plan *plan, const char *at)
{
    struct plan_mount *outer = (struct plan_mount *)plan_host_mount(plan, at);
    if (outer && outer->kind == MOUNT_READ_ONLY &&
        path_within(outer->at, path_resolve(plan->arena, plan->home)) && !outer->owners &&
        access(at, F_OK) < 0)
        outer->kind = MOUNT_READ_ONLY_OVERLAY;
}

/* Kept paths start empty, and live in the state directory rather than at the host's own path, so
 * the host never runs what a sandbox has kept. */
static void add_kept(struct sandbox_plan *plan)
{
    struct arena *arena = plan->arena;
    if (!plan->policy->filesystem.keep.count)
        return;
    plan->kept = kept_store_find(arena, plan->policy->root);
    const struct kept_store *store = &plan->kept;
    if (store->other)
        strings_add(arena, &plan->notices,
                    arena_printf(arena,
                                 "another repository was at this path before, so kept state starts "
                                 "empty; if it is the same project, replace %s with %s",
                                 store->directory, store->other));
    list_each (path, &plan->policy->filesystem.keep) {
        const char *at = plan_follow(plan, *path);
        const char *source = kept_path(arena, store->directory, *path);
        const char *present = kept_path(arena, store->inherited ?: store->directory, *path);
        make_room_for(plan, at);
        struct plan_mount *mount = plan_add(plan, MOUNT_WRITABLE, at, source, "filesystem.keep");
        const char *model = access(present, F_OK) == 0 ? present : at;
        mount->kept = true;
        mount->file =
            access(model, F_OK) == 0 ? !path_is_directory(model) : text_ends_with(at, ".json");
    }
}

static void add_mask(struct sandbox_plan *plan, const char *real, const char *why, bool is_emptied)
{
    const struct plan_mount *outer = plan_host_mount(plan, real);
    if (outer && outer->copied && is_emptied)
        *list_push(plan->arena, &plan->emptied) =
            (struct plan_mount){.kind = MOUNT_MASK, .at = real, .source = "", .why = why};
    bool visible = outer && !(outer->copied && is_emptied);
    /* It wins over any grant, those below it too. */
    size_t kept = 0;
    list_each (mount, &plan->mounts)
        if (!path_within(mount->at, real) ||
            !(shows_host(mount) || mount->kind == MOUNT_MASK || mount->kind == MOUNT_DEVICE ||
              mount->filtered) ||
            (visible && text_equal(mount->at, real)) ||
            (mount->kind == MOUNT_DEVICE && mount->system))
            plan->mounts.items[kept++] = *mount;
    plan->mounts.count = kept;
    if (visible) {
        pin_directories_above(plan, real);
        plan_add(plan, MOUNT_MASK, real, "", why)->file = !path_is_directory(real);
    }
}

static int add_masks(struct sandbox_plan *plan, const struct workspace *workspace,
                     struct error *err)
{
    struct arena *arena = plan->arena;
    const struct policy *policy = plan->policy;
    struct hidden hidden = hidden_open(arena, policy);
    list_each (named, &hidden.named) {
        if (path_within(policy->root, named->path))
            return fail(err, "filesystem.hide: %s holds the workspace; hide something narrower",
                        named->path);
        if (named->reason == HIDDEN_BY_POLICY && access(named->path, F_OK) < 0)
            plan_notify(plan, "filesystem.hide: %s does not exist, so it hides nothing",
                        named->path);
    }
    static const char *const reasons[] = {
        [HIDDEN_DOTENV] = "a .env file",
        [HIDDEN_BY_POLICY] = "filesystem.hide",
        [HIDDEN_CREDENTIAL] = "a credential's source",
    };
    struct hidden_paths found =
        policy == workspace->policy ? workspace->hidden : hidden_find(arena, &hidden);
    struct strings dotenvs = {0};
    list_each (each, &found) {
        add_mask(plan, each->path, reasons[each->reason], is_emptied(workspace, each->path));
        if (each->reason == HIDDEN_DOTENV)
            strings_add(arena, &dotenvs, path_below(each->path, policy->root) ?: each->path);
    }
    if (dotenvs.count)
        plan_notify(plan, "%s", tier_dotenv_advice(arena, policy, dotenvs));
    struct strings templates = hidden_templates(arena, policy);
    strings_add_all(arena, &plan->shown, templates);
    const char *state = path_resolve(arena, state_directory(arena));
    if (plan_host_mount(plan, state) && path_is_directory(state))
        add_mask(plan, state, "Stockade's state", false);
    return 0;
}

static void guard(struct sandbox_plan *plan, const char *path, const char *why)
{
    const char *real = path_resolve(plan->arena, path);
    if (access(real, F_OK) < 0)
        return;
    pin_directories_above(plan, real);
    const struct plan_mount *outer = plan_host_mount(plan, real);
    if (outer && outer->kind == MOUNT_WRITABLE)
        plan_add(plan, MOUNT_READ_ONLY, real, real, why)->owners = true;
}

/* Nothing can be mounted over a missing path without making it on the host. The gate then finds
 * that the agent could make it, and refuses the run; the notice gives the way out. */
static void guard_for_git(struct sandbox_plan *plan, const char *path, const char *why)
{
    const struct plan_mount *outer = plan_host_mount(plan, path_resolve(plan->arena, path));
    if (outer && outer->kind == MOUNT_WRITABLE && path_within(outer->at, plan->policy->root) &&
        access(path, F_OK) < 0)
        plan_notify(plan,
                    "git's configuration names %s, which does not exist; make it, empty, so that "
                    "a live run can keep it read-only",
                    path);
    guard(plan, path, why);
}

/* Where writes land at once, what the host trusts or runs unasked stays read-only. */
static void guard_host(struct sandbox_plan *plan, const struct repository *repository,
                       const struct git_config *config)
{
    if (plan->policy->path)
        guard(plan, plan->policy->path, "the policy");
    if (plan->policy->workspace.mode != WORKSPACE_LIVE)
        return;
    struct strings directories = git_config_hook_directories(plan->arena, config, repository);
    list_each (directory, &directories)
        guard_for_git(plan, *directory, "git's hooks");
    /* Outside the workspace, such a file is writable only because the policy says so. */
    list_each (file, &config->files)
        if (path_within(path_resolve(plan->arena, *file), plan->policy->root))
            guard_for_git(plan, *file, "git's configuration");
}

/* What is mounted on cannot be removed or renamed, be it a link or a directory. */
static int pin_way_to(struct sandbox_plan *plan, const char *path, int *links, struct error *err)
{
    struct arena *arena = plan->arena;
    const char *real = "/";
    struct strings names = strings_split(arena, path, "/");
    list_each (name, &names) {
        const char *next = path_clean(arena, real, *name),
                   *target = path_link(arena, AT_FDCWD, next);
        const struct plan_mount *outer = plan_host_mount(plan, next);
        if (outer && outer->kind == MOUNT_WRITABLE && !text_equal(outer->at, next) &&
            (target || path_is_directory(next))) {
            if (target && plan->policy->isolation == ISOLATION_MICROVM)
                return fail(err,
                            "the agent could replace the link %s, and with it your own policy; "
                            "grant less than %s",
                            next, outer->at);
            plan_add(plan, target ? MOUNT_READ_ONLY : MOUNT_WRITABLE, next, next,
                     "so that it cannot be renamed")
                ->owners = true;
        }
        if (target && ++*links <= LINKS_MAX &&
            pin_way_to(plan, *target == '/' ? target : path_join(arena, real, target), links, err) <
                0)
            return -1;
        real = target ? path_resolve(arena, next) : next;
    }
    return 0;
}

/* The user's layer needs no trust, so no sandbox may write it, or make one where there is none. */
static int guard_user_layer(struct sandbox_plan *plan, struct error *err)
{
    struct arena *arena = plan->arena;
    const char *path = user_layer_path(arena), *directory = path_parent(arena, path);
    const struct plan_mount *outer = plan_host_mount(plan, path_resolve(arena, directory));
    if (outer && outer->kind == MOUNT_WRITABLE && make_directories(directory, 0755) < 0)
        return fail_errno(err, "cannot make %s, to keep it read-only", directory);
    guard(plan, directory, "your own policy");
    guard(plan, path, "your own policy");
    return pin_way_to(plan, path, &(int){0}, err);
}

/* A link that lies in a host directory comes with that directory. */
static void drop_needless_links(struct sandbox_plan *plan)
{
    list_each (mount, &plan->mounts)
        if (mount->kind == MOUNT_LINK && plan_host_mount(plan, mount->at))
            mount->source = NULL;
    size_t kept = 0;
    list_each (mount, &plan->mounts)
        if (mount->source)
            plan->mounts.items[kept++] = *mount;
    plan->mounts.count = kept;
}

/* Outer before inner, and otherwise as added, so that the last mount on a path is the one that
 * shows. */
static void sort_mounts(struct sandbox_plan *plan)
{
    struct plan_mount *mounts = plan->mounts.items;
    for (size_t i = 1; i < plan->mounts.count; i++) {
        struct plan_mount moving = mounts[i];
        size_t j = i;
        for (; j > 0 && strcmp(mounts[j - 1].at, moving.at) > 0; j--)
            mounts[j] = mounts[j - 1];
        mounts[j] = moving;
    }
}

int plan_check_workspace(struct arena *arena, const char *root, struct error *err)
{
    const char *home = passwd_home(arena, getuid());
    const char *held = NULL;
    if (text_equal(root, "/"))
        held = "the whole machine";
    else if (path_within(path_resolve(arena, user_home(arena)), root) ||
             (home && path_within(path_resolve(arena, home), root)))
        held = "your home directory";
    if (held)
        return fail(
            err,
            "the workspace %s holds %s; go to a project's directory, or name one with --workspace",
            root, held);
    const char *state = path_resolve(arena, state_directory(arena));
    if (path_within(state, root) || path_within(root, state))
        return fail(err,
                    "the workspace %s and the state directory %s overlap; set XDG_STATE_HOME to a "
                    "directory elsewhere",
                    root, state);
    return 0;
}

int plan_make(struct arena *arena, const struct policy *policy,
              const struct sandbox_account *account, const struct workspace *workspace,
              struct sandbox_plan *plan, struct error *err)
{
    *plan = (struct sandbox_plan){
        .arena = arena, .policy = policy, .account = *account, .home = user_home(arena)};
    if (text_equal(plan->home, "/"))
        plan->home = "/home/agent";
    strings_add(arena, &plan->changeable, policy->root);
    paths_add_resolved(arena, &plan->changeable, &policy->filesystem.write);
    strings_add_all(arena, &plan->notices, workspace->notices);
    add_system(plan);
    if (add_grants(plan, workspace, &policy->filesystem.write, true, err) < 0 ||
        add_grants(plan, workspace, &policy->filesystem.read, false, err) < 0)
        return -1;
    add_layers(plan, workspace);
    plan_etc(plan);
    plan_toolchains(plan);
    add_kept(plan);
    plan_report_missing(plan);
    plan_hardware(plan);
    struct repository found;
    const struct repository *repository =
        repository_find(arena, policy->root, &found) ? &found : NULL;
    struct git_config git_config = git_config_load(arena, repository);
    plan_git_settings(plan, &git_config, &workspace->hidden);
    plan_package_files(plan);
    plan_gateway_files(plan);
    plan_agent_files(plan);
    conversation_plan(plan, workspace_record(workspace));
    guard_host(plan, repository, &git_config);
    if (guard_user_layer(plan, err) < 0 || add_masks(plan, workspace, err) < 0)
        return -1;
    drop_needless_links(plan);
    sort_mounts(plan);
    list_each (mount, &plan->mounts)
        if (mount->kind == MOUNT_WRITABLE && mount->owners)
            plan->account.writes_as_owner = account_is_mapped(account);
    plan_environment(plan, workspace);
    return 0;
}

bool plan_policy_gives(const struct sandbox_plan *plan, const char *name)
{
    list_each (assignment, &plan->policy->environment.set)
        if (text_after(text_after(*assignment, name) ?: "", "="))
            return true;
    return strings_have(&plan->policy->environment.pass, name);
}

void plan_print(const struct sandbox_plan *plan, struct buffer *out)
{
    static const char *const kinds[] = {
        [MOUNT_DIRECTORY] = "private",   [MOUNT_SEALED_DIRECTORY] = "read-only",
        [MOUNT_LINK] = "link",           [MOUNT_TEXT] = "private",
        [MOUNT_READ_ONLY] = "read-only", [MOUNT_READ_ONLY_OVERLAY] = "read-only",
        [MOUNT_WRITABLE] = "writable",   [MOUNT_COPY] = "staged",
        [MOUNT_OVERLAY] = "staged",      [MOUNT_DEVICE] = "device",
        [MOUNT_TERMINALS] = "terminals", [MOUNT_PROC] = "proc",
        [MOUNT_MASK] = "hidden",         [MOUNT_OVERRIDE] = "private",
    };
    struct arena *arena = plan->arena;
    buffer_puts(out, "Files\n");
    list_each (mount, &plan->mounts) {
        bool elsewhere = mount->kind != MOUNT_TEXT && !mount->copied && *mount->source &&
                         !text_equal(mount->source, mount->at);
        const char *line =
            arena_printf(arena, "%-10s %s%s%s%s%s%s", kinds[mount->kind], mount->at,
                         elsewhere ? " -> " : "", elsewhere ? mount->source : "",
                         *mount->why ? "  (" : "", mount->why, *mount->why ? ")" : "");
        buffer_printf(out, "  %s\n", text_safe(arena, line));
    }
    list_each (mask, &plan->emptied)
        buffer_printf(out, "  %-10s %s  (%s)\n", kinds[MOUNT_MASK], text_safe(arena, mask->at),
                      mask->why);
    buffer_puts(out, "Environment\n");
    list_each (entry, &plan->environment) {
        const char *name = arena_strndup(arena, *entry, strcspn(*entry, "="));
        bool granted = plan_policy_gives(plan, name);
        buffer_printf(out, "  %s\n",
                      granted ? arena_printf(arena, "%s  (from the policy)", name)
                              : text_safe(arena, *entry));
    }
}
