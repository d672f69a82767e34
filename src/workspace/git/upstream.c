/* `git push -u` and `git switch --track` write to the config, which is flagged. The lines that say
 * what a branch tracks can run nothing, so they arrive by themselves. */
#include "workspace/git/merge.h"

#include "lib/git_config.h"
#include "lib/path.h"
#include "lib/text.h"
#include "workspace/confine.h"
#include "workspace/git/names.h"
#include "workspace/git/redact.h"

struct config_pair {
    struct buffer base, run;
};

static bool is_tracking(const struct git_setting *setting)
{
    return text_equal(setting->section, "branch") && setting->subsection && setting->value &&
           text_among(setting->key, "remote merge");
}

static const char *upstream_in(struct arena *arena, const struct git_config *config,
                               const char *branch)
{
    const char *remote = NULL, *ref = NULL;
    list_each (setting, &config->settings)
        if (is_tracking(setting) && text_equal(setting->subsection, branch))
            *(text_equal(setting->key, "remote") ? &remote : &ref) = setting->value;
    return remote && ref ? arena_printf(arena, "%s %s", remote, ref) : ABSENT;
}

const char *git_upstream_of(const struct git *git, const char *branch)
{
    struct git_config config =
        git_config_read(git->arena, path_join(git->arena, git->common, "config"));
    return upstream_in(git->arena, &config, branch);
}

static void write_other_settings(const struct git_config *config, struct buffer *out)
{
    list_each (setting, &config->settings)
        if (!is_tracking(setting))
            git_setting_write(setting, true, out);
}

/* Answers "same" or "differs" for the other settings, and then the branch and its two upstreams for
 * each that has changed. */
static int compare_configs(void *context, struct buffer *out, struct error *err)
{
    (void)err;
    const struct config_pair *pair = context;
    scoped_arena arena = {0};
    const struct git_config configs[] = {
        git_config_parse(&arena, buffer_text(&pair->base), pair->base.length),
        git_config_parse(&arena, buffer_text(&pair->run), pair->run.length)};
    struct buffer others[2] = {0};
    struct strings branches = {0};
    for (size_t i = 0; i < COUNT(configs); i++) {
        write_other_settings(&configs[i], &others[i]);
        list_each (setting, &configs[i].settings)
            if (is_tracking(setting))
                strings_add_new(&arena, &branches, setting->subsection);
    }
    bool same = !configs[1].problem && text_equal(buffer_text(&others[0]), buffer_text(&others[1]));
    buffer_add_field(out, same ? "same" : "differs");
    list_each (branch, &branches) {
        const char *before = upstream_in(&arena, &configs[0], *branch);
        const char *after = upstream_in(&arena, &configs[1], *branch);
        if (text_equal(before, after))
            continue;
        buffer_add_field(out, *branch);
        buffer_add_field(out, before);
        buffer_add_field(out, after);
    }
    return 0;
}

/* A branch may also track a URL, to which the user's next push would then go. */
static bool is_harmless(const struct git *git, const char *branch, const char *upstream)
{
    struct arena *arena = git->arena;
    struct strings words = strings_split(arena, upstream, " ");
    if (!git_is_ref_name(arena_printf(arena, "refs/heads/%s", branch)))
        return false;
    if (text_equal(upstream, ABSENT))
        return true;
    if (words.count != 2 || !git_is_ref_name(words.items[1]))
        return false;
    struct git_config config = git_config_read(arena, path_join(arena, git->common, "config"));
    list_each (setting, &config.settings)
        if (text_equal(setting->section, "remote") && text_equal(setting->key, "url") &&
            setting->subsection && text_equal(setting->subsection, words.items[0]))
            return true;
    return text_equal(words.items[0], ".");
}

int repo_merge_upstreams(struct review *review, struct repo *repo, struct error *err)
{
    struct git *git = repo->git;
    struct change *config = review_find(review, tree_join(git->arena, repo->path, "config"));
    if (!config || !git->in_project)
        return 0;
    struct config_pair pair = {0};
    scoped_buffer out = {0};
    const struct child_job job = {"read the run's git config", compare_configs, &pair,
                                  &(struct strings){0}};
    bool is_read =
        base_read(review->base, config->entry, &pair.base) == 0 &&
        areas_read(review->areas, SIDE_RUN, config->path, GIT_CONFIG_BYTES_MAX, &pair.run) == 0;
    int result = is_read ? child_run(&job, &out, err) : 0;
    buffer_free(&pair.base);
    buffer_free(&pair.run);
    struct strings answers = buffer_fields(git->arena, &out);
    if (result < 0 || !answers.count)
        return result;
    config->dropped = text_equal(answers.items[0], "same");
    for (size_t i = 1; i + 2 < answers.count; i += 3) {
        const char *branch = answers.items[i], *before = answers.items[i + 1],
                   *after = answers.items[i + 2];
        const struct git_change *ref =
            repo_find(repo, arena_printf(git->arena, "refs/heads/%s", branch));
        if (!is_harmless(git, branch, after))
            config->dropped = false;
        else if (text_equal(git_upstream_of(git, branch), before) &&
                 !(ref && git_change_is_blocked(ref)))
            repo_add_change(repo, arena_printf(git->arena, UPSTREAM_PREFIX "%s", branch), before,
                            after);
    }
    return 0;
}
