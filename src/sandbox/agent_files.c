/* What `run --agent` puts in the sandbox's home: the user's own instructions, skills, commands and
 * settings, a briefing, and the way to a shared login.
 *
 * The copies lie in the sandbox's private root, so they are new in each run and nothing is written
 * back. The agent's own directory lasts between runs, so it gets only links to them. Whatever the
 * agent already has under such a name stays, and the host changes nothing in there. */
#include "lib/file.h"
#include "lib/json.h"
#include "lib/path.h"
#include "lib/redact.h"
#include "lib/search_path.h"
#include "lib/secret.h"
#include "lib/text.h"
#include "policy/agent_home.h"
#include "policy/briefing.h"
#include "policy/org.h"
#include "policy/preset.h"
#include "sandbox/plan.h"
#include "workspace/hidden.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

enum { FILE_BYTES_MAX = 1 << 20, ALL_BYTES_MAX = 16 << 20, ENTRIES_MAX = 2000, DEPTH_MAX = 8 };

struct agent_copier {
    struct sandbox_plan *plan;
    const struct preset *preset;
    const char *from, *copies, *state; /* the host's directory; the two inside, if there are two */
    struct hidden hidden;
    struct redactor redactor;
    size_t entries, bytes;
    struct strings left_out;
};

/* Whether the sandbox sees only its private root there. */
static bool is_private(const struct sandbox_plan *plan, const char *at)
{
    list_each (mount, &plan->mounts)
        if (path_within(at, mount->at) && (mount->kept || mount->kind == MOUNT_LINK))
            return false;
    return !plan_host_mount(plan, at);
}

/* Where on the host a path inside is kept, or NULL. */
static const char *kept_source(const struct sandbox_plan *plan, const char *at)
{
    list_each (mount, &plan->mounts)
        if (mount->kept && path_within(at, mount->at))
            return path_clean(plan->arena, mount->source, path_below(at, mount->at));
    return NULL;
}

/* False if the agent has something of its own in the way. */
static bool add_link(struct sandbox_plan *plan, const char *at, const char *target)
{
    const char *parent = kept_source(plan, path_parent(plan->arena, at));
    const char *kept = kept_source(plan, at);
    struct stat status;
    if (parent && lstat(parent, &status) == 0 && !S_ISDIR(status.st_mode))
        return false;
    if (kept && lstat(kept, &status) == 0 &&
        !text_equal(path_link(plan->arena, AT_FDCWD, kept) ?: "", target))
        return false;
    plan_add(plan, MOUNT_LINK, at, target, "for the agent");
    return true;
}

static void link_copy(struct agent_copier *copier, const char *name)
{
    struct sandbox_plan *plan = copier->plan;
    if (!copier->state)
        return;
    /* The agent must be able to add to a file of its own under that name. */
    const char *shown = name;
    if (text_equal(name, copier->preset->approvals.in_home ?: ""))
        shown = arena_printf(plan->arena, "%s/yours-%s", path_parent(plan->arena, name),
                             path_name(name));
    const char *at = path_join(plan->arena, copier->state, shown);
    if (!add_link(plan, at, path_join(plan->arena, copier->copies, name)) &&
        access(path_join(plan->arena, copier->from, name), F_OK) == 0)
        strings_add(plan->arena, &plan->notices,
                    arena_printf(plan->arena,
                                 "%s has a %s of its own in this project; to use yours, remove %s",
                                 copier->preset->title, name, kept_source(plan, at)));
}

/* An agent that could change the path could point it at any file of the user's. */
static bool may_copy(const struct agent_copier *copier, const char *path, mode_t type)
{
    struct arena *arena = copier->plan->arena;
    const struct org *org = copier->plan->policy->org;
    const char *real = path_resolve(arena, path);
    return !path_is_rewritable(arena, &copier->plan->changeable, path) &&
           hidden_reason(&copier->hidden, real, type) == NOT_HIDDEN &&
           !(org && org_refuses_path(arena, org, real));
}

/* NULL if it is missing, or is not to be copied. */
static const char *text_of(struct agent_copier *copier, const char *name)
{
    struct arena *arena = copier->plan->arena;
    const char *path = path_join(arena, copier->from, name);
    scoped_buffer text = {0};
    if (!path_is_file(path))
        return NULL;
    if (!may_copy(copier, path, S_IFREG) || file_read(AT_FDCWD, path, FILE_BYTES_MAX, &text) < 0 ||
        strlen(buffer_text(&text)) != text.length || copier->bytes + text.length > ALL_BYTES_MAX) {
        strings_add(arena, &copier->left_out, name);
        return NULL;
    }
    copier->bytes += text.length;
    return redactor_text(&copier->redactor, copier->plan->arena, buffer_text(&text));
}

static void add_copy(struct agent_copier *copier, const char *name, const char *text,
                     const char *why)
{
    plan_add(copier->plan, MOUNT_TEXT, path_join(copier->plan->arena, copier->copies, name), text,
             why);
}

/* People link their skills and commands in from elsewhere. But a skill is often a stranger's, and
 * its links could lead to any private file. */
static bool may_follow(struct arena *arena, const char *path)
{
    return !path_link(arena, AT_FDCWD, path) || text_ends_with(path_resolve(arena, path), ".md") ||
           path_is_file(path_join(arena, path, "SKILL.md"));
}

static int is_listed(const struct dirent *entry)
{
    return *entry->d_name != '.' && !text_among(entry->d_name, "node_modules __pycache__");
}

/* Returns whether anything was copied. What a collection itself holds, at depth 1, is linked. */
static bool copy_tree(struct agent_copier *copier, const char *name, unsigned depth)
{
    struct arena *arena = copier->plan->arena;
    const char *path = path_join(arena, copier->from, name);
    if (++copier->entries > ENTRIES_MAX || depth > DEPTH_MAX ||
        (depth && !may_follow(arena, path))) {
        strings_add(arena, &copier->left_out, name);
        return false;
    }
    if (!path_is_directory(path)) {
        const char *text = text_of(copier, name);
        if (text)
            add_copy(copier, name, text, "a copy of yours");
        return text != NULL;
    }
    scoped_free struct dirent **entries = NULL;
    int count =
        may_copy(copier, path, S_IFDIR) ? scandir(path, &entries, is_listed, alphasort) : -1;
    if (count < 0)
        strings_add(arena, &copier->left_out, name);
    bool any = false;
    for (int i = 0; i < count; i++) {
        const char *child = path_join(arena, name, entries[i]->d_name);
        free(entries[i]);
        if (!copy_tree(copier, child, depth + 1))
            continue;
        any = true;
        if (!depth)
            link_copy(copier, child);
    }
    return any;
}

static void copy_personal(struct agent_copier *copier)
{
    struct arena *arena = copier->plan->arena;
    const struct preset *preset = copier->preset;
    struct strings collections = strings_split(arena, preset->home.collections ?: "", " ");
    list_each (name, &collections)
        copy_tree(copier, *name, 0);
    const char *settings = agent_home_settings(arena, preset);
    if (settings &&
        may_copy(copier, path_join(arena, copier->from, preset->home.settings), S_IFREG)) {
        add_copy(copier, preset->home.settings,
                 redactor_text(&copier->redactor, copier->plan->arena, settings),
                 "some of your settings");
        link_copy(copier, preset->home.settings);
    }
}

/* Several agents look there. Nothing is kept there, so the copies need no links. */
static void copy_shared_skills(struct agent_copier *copier, const char *home)
{
    struct arena *arena = copier->plan->arena;
    copier->from = path_join(arena, user_home(arena), SHARED_AGENT_HOME);
    copier->copies = path_join(arena, home, SHARED_AGENT_HOME);
    copier->state = NULL;
    if (is_private(copier->plan, path_join(arena, copier->copies, "skills")))
        copy_tree(copier, "skills", 0);
}

static void mention_left_out(struct agent_copier *copier)
{
    if (copier->left_out.count)
        plan_notify(
            copier->plan,
            "not copied from %s: %s. Only small text files that no sandbox can change are copied",
            copier->from, text_list_some(copier->plan->arena, copier->left_out));
    copier->left_out = (struct strings){0};
}

static void add_instructions(struct agent_copier *copier)
{
    struct sandbox_plan *plan = copier->plan;
    const char *name = copier->preset->home.instructions;
    const char *own = preset_copies_personal(plan->policy) ? text_of(copier, name) : NULL;
    const char *briefing =
        plan->policy->agent.no_briefing ? "" : agent_briefing(plan->arena, plan->policy);
    if (!own && !*briefing)
        return;
    add_copy(copier, name, own ? arena_printf(plan->arena, "%s\n%s", own, briefing) : briefing,
             "instructions");
    link_copy(copier, name);
}

const char *plan_login_path(struct arena *arena, const struct policy *policy)
{
    const struct preset *preset = policy->agent.preset;
    const char *login = preset->login_file;
    if (preset_shares_login(preset, policy))
        return arena_printf(arena, "%s/logins/%s/%s", state_directory(arena), preset->name,
                            path_name(login));
    const struct kept_store store = kept_store_find(arena, policy->root);
    const char *directory = path_parent(arena, path_join(arena, user_home(arena), login));
    return path_join(arena, kept_path(arena, store.inherited ?: store.directory, directory),
                     path_name(login));
}

/* The preset has listed the place under filesystem.keep. Here it gets the one store of all
 * projects, in place of this project's. */
static void share_login(struct sandbox_plan *plan, const char *home)
{
    struct arena *arena = plan->arena;
    const struct preset *preset = plan->policy->agent.preset;
    const char *at = path_join(arena, home, AGENT_LOGIN);
    const char *login = plan_login_path(arena, plan->policy);
    const char *state =
        path_resolve(arena, path_parent(arena, path_join(arena, home, preset->login_file)));
    const char *own = path_join(arena, state, path_name(login));
    list_each (mount, &plan->mounts)
        if (mount->kept && text_equal(mount->at, at)) {
            mount->source = path_parent(arena, login);
            mount->why = "agent.share_login";
        }
    if (!preset->login_variable && !add_link(plan, own, path_join(arena, at, path_name(login))))
        strings_add(arena, &plan->notices,
                    arena_printf(arena,
                                 "this project has a login of its own; to use the shared one, "
                                 "remove %s",
                                 kept_source(plan, own)));
}

static json_t *users_answers(const struct agent_copier *copier)
{
    const struct preset *preset = copier->preset;
    const char *path = agent_home_path(copier->plan->arena, preset, preset->first_start);
    scoped_buffer text = {0};
    if (!preset_copies_personal(copier->plan->policy) || !path_is_file(path) ||
        file_read(AT_FDCWD, path, ALL_BYTES_MAX, &text) < 0)
        return NULL;
    return json_loads(buffer_text(&text), 0, NULL);
}

/* Claude Code's first start in a project asks what the user has answered on the host, and whether
 * to use the key. Its default for that is no, which leads to a login that the policy has no hosts
 * for. With neither a key nor a login, the welcome must stay, since it is what logs in. */
static void answer_first_start(const struct agent_copier *copier)
{
    struct sandbox_plan *plan = copier->plan;
    const struct policy *policy = plan->policy;
    json_auto_t *users = users_answers(copier), *answers = json_object();
    bool has_key = !preset_logs_in(copier->preset, policy);
    bool has_login = preset_shares_login(copier->preset, policy) &&
                     path_is_file(plan_login_path(plan->arena, policy));
    if (has_key)
        json_object_set_new(answers, "customApiKeyResponses",
                            json_pack("{s[s]}", "approved", PLACEHOLDER_SUFFIX));
    if (has_login || (has_key && json_is_true(field_at(users, "hasCompletedOnboarding"))))
        json_object_set_new(answers, "hasCompletedOnboarding", json_true());
    const char *theme = field_text(users, "theme");
    if (text_after(theme, "light") || text_after(theme, "dark"))
        json_object_set_new(answers, "theme", json_string(theme));
    const json_t *project = json_object_get(field_at(users, "projects"), policy->root);
    if (json_is_true(json_object_get(project, "hasTrustDialogAccepted")))
        json_object_set_new(answers, "projects",
                            json_pack("{s{sb}}", policy->root, "hasTrustDialogAccepted", true));
    if (!json_object_size(answers))
        return;
    scoped_buffer text = {0};
    json_print(answers, &text);
    plan_add(plan, MOUNT_TEXT, path_join(plan->arena, copier->state, copier->preset->first_start),
             arena_strdup(plan->arena, buffer_text(&text)), "unless it already exists");
}

void plan_agent_files(struct sandbox_plan *plan)
{
    struct arena *arena = plan->arena;
    const struct preset *preset = plan->policy->agent.preset;
    if (!preset)
        return;
    const char *home = path_resolve(arena, plan->home);
    struct agent_copier copier = {.plan = plan,
                                  .preset = preset,
                                  .from = agent_home_directory(arena, preset),
                                  .copies = path_join(arena, home, AGENT_COPIES),
                                  .state = path_clean(arena, home, preset->home.directory),
                                  .hidden = hidden_open(arena, plan->policy),
                                  .redactor = redactor_from_environment(arena)};
    /* Where the host's own is a link, the sandbox's lies at the place that it leads to. */
    copier.state = path_resolve(arena, copier.state);
    if (plan_host_mount(plan, copier.state))
        return;
    if (preset_shares_login(preset, plan->policy))
        share_login(plan, home);
    if (preset->first_start)
        answer_first_start(&copier);
    if (!preset->home.instructions || !is_private(plan, copier.copies))
        return;
    add_instructions(&copier);
    if (preset_copies_personal(plan->policy))
        copy_personal(&copier);
    mention_left_out(&copier);
    if (preset_copies_personal(plan->policy))
        copy_shared_skills(&copier, home);
    mention_left_out(&copier);
}
