/* A repository's facts, and the scratch repositories in which git runs. */
#include "workspace/git/git.h"

#include "lib/digest.h"
#include "lib/file.h"
#include "lib/git_config.h"
#include "lib/path.h"
#include "lib/text.h"
#include "workspace/git/borrow.h"
#include "workspace/git/directory.h"
#include "workspace/git/names.h"

#include <stdio.h>

static bool is_main(const struct base *base, const char *path)
{
    return base->areas.repository && text_equal(path, base->areas.repository);
}

/* The main one's does not change when the project moves. */
static const char *key_of(const struct base *base, const char *path)
{
    const char *below = base->areas.repository ? path_below(path, base->areas.repository) : NULL;
    if (!below || *path != '/')
        return path;
    return *below ? below : ".git";
}

const char *git_own_directory(const struct base *base, const char *path)
{
    const struct repository *git = &base->record->git;
    return is_main(base, path) ? path_below(git->git_dir, git->common) : "";
}

bool git_has_notes(const struct base *base, const char *path)
{
    return base_note(base, key_of(base, path), "index");
}

const char *git_own_path(const struct git *git, const char *name)
{
    return tree_join(git->arena, tree_join(git->arena, git->path, git->own), name);
}

const char *git_work_tree_path(const struct git *git, struct arena *arena, const char *path)
{
    return git->top ? path_below(path_join(arena, git->top, path), git->base->record->root) : NULL;
}

static void read_project_config(struct git *git)
{
    struct git_config config =
        git_config_read(git->arena, path_join(git->arena, git->common, "config"));
    git->sha256 = text_equal(git_config_get(&config, "extensions", "objectformat") ?: "", "sha256");
    git->sharing = git_config_get(&config, "core", "sharedrepository");
    list_each (setting, &config.settings)
        git->is_partial_clone |=
            (text_equal(setting->section, "remote") && text_equal(setting->key, "promisor")) ||
            git_setting_is(setting, "extensions", "partialclone");
    const char *work_tree = git_config_get(&config, "core", "worktree");
    if (!git->top && work_tree)
        git->top = path_clean(git->arena, git->common, work_tree);
}

struct git *git_for(struct base *base, const char *path)
{
    struct arena *arena = base->record->arena;
    struct git *git = (struct git *)map_get(&base->gits, path);
    if (git)
        return git;
    git = arena_alloc(arena, sizeof *git);
    path = arena_strdup(arena, path);
    *git = (struct git){
        .arena = arena,
        .base = base,
        .path = path,
        .key = key_of(base, path),
        .common = areas_path(arena, &base->areas, SIDE_PROJECT, path),
        .own = git_own_directory(base, path),
        .in_project = areas_mode(&base->areas, SIDE_PROJECT, tree_join(arena, path, "HEAD")),
    };
    git->label = digest_name(arena, git->key, 16);
    git->store = path_join(arena, record_path(base->record, STORE_DIRECTORY), git->label);
    if (is_main(base, path))
        git->top = base->record->git.top;
    else if (text_equal(path_name(path), ".git"))
        git->top = path_parent(arena, git->common);
    if (git->in_project) {
        read_project_config(git);
    } else {
        scoped_buffer config = {0};
        (void)areas_read(&base->areas, SIDE_RUN, tree_join(arena, path, "config"), 1 << 20,
                         &config);
        git->sha256 = strstr(buffer_text(&config), "objectformat = sha256");
    }
    map_set(&base->arena, &base->gits, path, git);
    return git;
}

/* The file appears whole or not at all. */
static int put_new(const struct git *git, int dir, const char *name, const char *text)
{
    const char *draft = ".stockade-draft";
    if (!*text || tree_mode(dir, name))
        return 0;
    unlinkat(dir, draft, 0);
    if (file_create(dir, draft, 0644, text, strlen(text)) < 0 ||
        areas_give(&git->base->areas, dir, draft) < 0)
        return -1;
    return renameat(dir, draft, dir, name);
}

static int make_in(const struct git *git, int dir, const char *path)
{
    scoped_fd made = areas_make_directories(&git->base->areas, dir, path);
    return made < 0 ? -1 : 0;
}

/* The valid lines of a side's list of commits whose parents are cut off. */
static const char *shallow_list(const struct git *git, enum area_side side)
{
    scoped_buffer text = {0};
    scoped_buffer valid = {0};
    (void)areas_read(&git->base->areas, side, tree_join(git->arena, git->path, "shallow"), 4 << 20,
                     &text);
    struct strings lines = strings_split(git->arena, buffer_text(&text), "\n");
    list_each (line, &lines)
        if (git_is_object_name(*line))
            buffer_printf(&valid, "%s\n", *line);
    return arena_strdup(git->arena, buffer_text(&valid));
}

static const char *config_text(const struct git *git, bool reftable)
{
    return arena_printf(git->arena,
                        "[core]\n\trepositoryformatversion = %d\n\tfilemode = true\n"
                        "\tbare = false\n\tlogallrefupdates = true\n%s%s",
                        git->sha256 || reftable,
                        git->sha256 ? "[extensions]\n\tobjectformat = sha256\n" : "",
                        reftable ? "[extensions]\n\trefstorage = reftable\n" : "");
}

int git_lay_out(struct git *git, int dir, const char *head)
{
    static const char *const directories[] = {"objects/info", "objects/pack", "refs/heads",
                                              "refs/tags"};
    for (size_t i = 0; i < COUNT(directories); i++)
        if (make_in(git, dir, directories[i]) < 0)
            return -1;
    if (put_new(git, dir, "config", config_text(git, false)) < 0 ||
        put_new(git, dir, "shallow", shallow_list(git, SIDE_RUN)) < 0)
        return -1;
    return put_new(git, dir, "HEAD", arena_printf(git->arena, "%s\n", head));
}

static int set_alternates(const struct git *git, int dir, const char *objects,
                          const struct strings *others)
{
    scoped_fd info =
        areas_make_directories(&git->base->areas, dir, tree_join(git->arena, objects, "info"));
    const char *text = arena_printf(git->arena, "%s\n", strings_join(git->arena, others, "\n"));
    scoped_buffer old = {0};
    if (info < 0 || make_in(git, dir, tree_join(git->arena, objects, "pack")) < 0)
        return -1;
    if (tree_read(info, "alternates", 1 << 20, &old) == 0 && text_equal(buffer_text(&old), text))
        return 0;
    (void)unlinkat(info, "alternates", 0);
    return put_new(git, info, "alternates", text);
}

static void add_if_directory(struct arena *arena, struct strings *list, const char *path)
{
    if (path_is_directory(path))
        strings_add(arena, list, path);
}

static int make_store(struct git *git)
{
    struct arena *arena = git->arena;
    const struct record *record = git->base->record;
    struct strings others = {0};
    if (git->in_project)
        others = git_object_directories(arena, git->common);
    add_if_directory(arena, &others,
                     arena_printf(arena, "%s/" BORROWED_DIRECTORY "/%s/objects",
                                  git->base->directory, git->label));
    add_if_directory(arena, &others, record_path(record, STORE_DIRECTORY "/first-format"));
    strings_add_all(arena, &git->readable, others);
    scoped_fd run = open(record->directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return set_alternates(git, run, tree_join(arena, STORE_DIRECTORY, git->label), &others);
}

/* A repository that the run made may be a local clone, and have borrowed from any other. */
static int add_unchecked_objects(struct git *git, int dir)
{
    struct arena *arena = git->arena;
    struct strings others = {0}, labels = {0};
    strings_add(arena, &others, git->store);
    strings_add(
        arena, &others,
        areas_path(arena, &git->base->areas, SIDE_RUN, tree_join(arena, git->path, "objects")));
    const char *borrowed = path_join(arena, git->base->directory, BORROWED_DIRECTORY);
    scoped_fd all = git->in_project ? -1 : open(borrowed, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    (void)tree_names(arena, all, &labels);
    list_each (label, &labels)
        add_if_directory(arena, &others, arena_printf(arena, "%s/%s/objects", borrowed, *label));
    return set_alternates(git, dir, "objects", &others);
}

/* Git is given the run's directory, with this as the common one, for its config. It reads refs from
 * the former; its manual says the latter, so these links make both the same. */
static int link_run_refs(const struct git *git, int dir)
{
    static const char *const names[] = {"refs", "packed-refs", "logs", "reftable"};
    const char *common = areas_path(git->arena, &git->base->areas, SIDE_RUN, git->path);
    for (size_t i = 0; i < COUNT(names); i++)
        if (symlinkat(path_join(git->arena, common, names[i]), dir, names[i]) < 0)
            return -1;
    return 0;
}

static bool is_exported(const struct git *git, const char *below)
{
    const char *name = *git->own ? path_below(below, git->own) ?: below : below;
    return text_among(name, "HEAD commondir index packed-refs") || path_within(name, "refs") ||
           path_within(name, "reftable") || text_after(name, "sharedindex.") ||
           (*git->own && path_within(git->own, below));
}

static int export_base(const struct git *git, const struct base_entry *directory, const char *below,
                       int dir)
{
    list_each (each, &directory->children) {
        const struct base_entry *entry = *each;
        const char *path = tree_join(git->arena, below, entry->name);
        if (!is_exported(git, path) || S_ISLNK(entry->state.mode))
            continue;
        scoped_buffer bytes = {0};
        if (S_ISDIR(entry->state.mode)) {
            scoped_fd child = areas_make_directories(&git->base->areas, dir, entry->name);
            if (child < 0 || export_base(git, entry, path, child) < 0)
                return -1;
        } else if (base_read(git->base, entry, &bytes) < 0 ||
                   file_create(dir, entry->name, 0644, bytes.data, bytes.length) < 0) {
            return -1;
        }
    }
    return 0;
}

static int fill_place(struct git *git, enum git_place place, int dir)
{
    const struct areas *areas = &git->base->areas;
    bool reftable = false;
    if (place == GIT_RUN) {
        reftable =
            S_ISDIR(areas_mode(areas, SIDE_RUN, tree_join(git->arena, git->path, "reftable")));
        if (link_run_refs(git, dir) < 0)
            return -1;
    } else if (place == GIT_BASE) {
        if (export_base(git, base_find(git->base, git->path), "", dir) < 0)
            return -1;
        reftable = tree_mode(dir, "reftable");
    }
    bool has_runs_objects = place == GIT_UNCHECKED || !git->in_project;
    if ((place != GIT_RUN && make_in(git, dir, "refs") < 0) ||
        (place == GIT_UNCHECKED && add_unchecked_objects(git, dir) < 0) ||
        put_new(git, dir, "config", config_text(git, reftable)) < 0 ||
        put_new(git, dir, "shallow",
                shallow_list(git, has_runs_objects ? SIDE_RUN : SIDE_PROJECT)) < 0)
        return -1;
    return put_new(git, dir, "HEAD", "ref: refs/heads/none\n");
}

const char *git_prepare(struct git *git, enum git_place place, struct error *err)
{
    static const char *const names[] = {"project", "run", "base", "store", "unchecked"};
    if (git->places[place])
        return git->places[place];
    const char *scratch = base_scratch(git->base, err);
    if (!scratch)
        return NULL;
    if (!git->scratch && make_store(git) < 0) {
        error_set_errno(err, "cannot make %s", git->store);
        return NULL;
    }
    git->scratch = path_join(git->arena, scratch, git->label);
    scoped_fd top = open(scratch, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    scoped_fd dir = areas_make_directories(&git->base->areas, top,
                                           tree_join(git->arena, git->label, names[place]));
    if (dir >= 0 && (place == GIT_PROJECT || fill_place(git, place, dir) == 0))
        return git->places[place] = path_join(git->arena, git->scratch, names[place]);
    if (errno != ENODATA) {
        error_set_errno(err, "cannot write to %s", git->scratch);
        return NULL;
    }
    error_set(err,
              "run %s is damaged: %s/content has lost the refs that it started from. Its files are "
              "in %s",
              git->base->record->id, git->base->directory, git->base->areas.tree.paths[SIDE_RUN]);
    err->code = EBADMSG;
    return NULL;
}
