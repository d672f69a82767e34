#include "workspace/git/borrow.h"

#include "lib/file.h"
#include "lib/path.h"
#include "lib/text.h"
#include "workspace/git/git.h"

#include <stdio.h>

enum { LENDERS_MAX = 16, SECOND_NS = 1000000000 };

struct mirror {
    const struct areas *areas;
    bool prunes;
};

/* The same directory in each lender; -1 where one has none. */
struct lender_directories {
    int dirs[LENDERS_MAX + 1];
    size_t count;
};

static void lenders_close(struct lender_directories *lenders)
{
    for (size_t i = 0; i < lenders->count; i++)
        fd_close(&lenders->dirs[i]);
}

struct strings git_object_directories(struct arena *arena, const char *common)
{
    struct strings directories = {0};
    strings_add(arena, &directories, path_resolve(arena, path_join(arena, common, "objects")));
    for (size_t i = 0; i < directories.count; i++) {
        const char *directory = directories.items[i];
        struct strings lines = strings_split(
            arena, file_text(arena, path_join(arena, directory, "info/alternates")) ?: "", "\n");
        list_each (line, &lines) {
            const char *other = path_resolve(arena, path_clean(arena, directory, *line));
            if (**line != '#' && directories.count < LENDERS_MAX && path_is_directory(other))
                strings_add_new(arena, &directories, other);
        }
    }
    return directories;
}

static bool is_hex(const char *name)
{
    return *name && !name[strspn(name, "0123456789abcdef")];
}

static bool is_borrowed(const char *name, bool is_file)
{
    if (!is_file)
        return text_equal(name, "pack") || (strlen(name) == 2 && is_hex(name));
    return is_hex(name) || text_among(strrchr(name, '.') ?: "-", ".pack .idx .rev .promisor");
}

/* A file that has gone meanwhile was packed by `git gc`, and packs are listed last. */
static int borrow_file(const struct mirror *mirror, int from, int to, const char *name)
{
    if (!S_ISREG(tree_mode(from, name)) || linkat(from, name, to, name, 0) == 0 ||
        errno == ENOENT || errno == EEXIST)
        return 0;
    (void)unlinkat(to, "draft", 0);
    if (tree_copy(from, name, to, "draft", 0444) < 0)
        return errno == ENOENT ? 0 : -1;
    return areas_give(mirror->areas, to, "draft") < 0 ? -1 : renameat(to, "draft", to, name);
}

/* Changes whenever a name comes or goes in one of them; 0 if that cannot be relied on yet. It is
 * kept as the mtime of the mirror. */
static int64_t signature_of(const struct lender_directories *lenders, const char *name)
{
    uint64_t sum = 1;
    for (size_t i = 0; i < lenders->count; i++) {
        struct stat info;
        if (tree_stat(lenders->dirs[i], name, &info) < 0 ||
            (info.st_mode && !stamp_is_settled(nanoseconds(info.st_ctim))))
            return 0;
        sum += (uint64_t)nanoseconds(info.st_ctim) + info.st_ino;
    }
    return (int64_t)(sum % ((uint64_t)SECOND_NS * SECOND_NS));
}

static int mirror_directory(const struct mirror *mirror, const struct lender_directories *lenders,
                            int to, int depth);

static int mirror_below(const struct mirror *mirror, const struct lender_directories *lenders,
                        int to, const char *name, int depth)
{
    struct stat ours;
    int64_t signature = depth ? 0 : signature_of(lenders, name);
    if (tree_stat(to, name, &ours) < 0)
        return -1;
    if (signature && signature == nanoseconds(ours.st_mtim))
        return 0;
    SCOPED(lenders_close) struct lender_directories below = {.count = lenders->count};
    for (size_t i = 0; i < below.count; i++)
        below.dirs[i] = tree_open_directory(lenders->dirs[i], name);
    scoped_fd dir = areas_make_directories(mirror->areas, to, name);
    if (dir < 0 || mirror_directory(mirror, &below, dir, depth) < 0)
        return -1;
    const struct timespec times[] = {{.tv_nsec = UTIME_OMIT},
                                     {signature / SECOND_NS, signature % SECOND_NS}};
    return signature && mirror->prunes ? futimens(dir, times) : 0;
}

/* Files lie `depth` directories further down. */
static int mirror_directory(const struct mirror *mirror, const struct lender_directories *lenders,
                            int to, int depth)
{
    scoped_arena scratch = {0};
    struct strings ours = {0}, all = {0};
    if (tree_names(&scratch, to, &ours) < 0)
        return -1;
    for (size_t i = 0; i < lenders->count; i++) {
        struct strings names = {0};
        if (tree_names(&scratch, lenders->dirs[i], &names) < 0)
            return -1;
        list_each (name, &names) {
            if (!is_borrowed(*name, !depth))
                continue;
            strings_add(&scratch, &all, *name);
            if (!depth && !sorted_strings_have(&ours, *name) &&
                borrow_file(mirror, lenders->dirs[i], to, *name) < 0)
                return -1;
        }
    }
    /* Packs may come into being while the loose objects are being linked. */
    strings_sort(&all);
    list_each (name, &all)
        if (depth && (name == all.items || !text_equal(name[-1], *name)) &&
            mirror_below(mirror, lenders, to, *name, depth - 1) < 0)
            return -1;
    list_each (name, &ours)
        if (mirror->prunes && !sorted_strings_have(&all, *name) && tree_remove(to, *name) < 0)
            return -1;
    return 0;
}

static int mirror_store(const struct mirror *mirror, const struct strings *sources, int borrowed,
                        const char *name, int depth)
{
    SCOPED(lenders_close) struct lender_directories lenders = {0};
    list_each (source, sources) {
        int dir = open(*source, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        if (dir >= 0)
            lenders.dirs[lenders.count++] = dir;
    }
    if (!lenders.count && !tree_mode(borrowed, name))
        return 0;
    scoped_fd to = areas_make_directories(mirror->areas, borrowed, name);
    return to < 0 ? -1 : mirror_directory(mirror, &lenders, to, depth);
}

/* Git finds the borrowed objects by this line, and Git LFS finds its own beside them. */
static int add_alternate(struct git *git, bool afresh)
{
    const struct areas *areas = &git->base->areas;
    scoped_fd common = areas_open_directory(areas, SIDE_RUN, git->path);
    if (common < 0 ||
        (afresh && (tree_remove(common, "objects") < 0 || tree_remove(common, "lfs") < 0)))
        return -1;
    scoped_fd packs = areas_make_directories(areas, common, "objects/pack");
    scoped_fd info = packs < 0 ? -1 : areas_make_directories(areas, common, "objects/info");
    const char *line = arena_printf(git->arena, BORROWED_INSIDE "/%s/objects\n", git->label);
    scoped_buffer text = {0};
    (void)tree_read(info, "alternates", 1 << 16, &text);
    if (info < 0 || strstr(buffer_text(&text), line))
        return info < 0 ? -1 : 0;
    buffer_printf(&text, "%s%s", text.length && text.data[text.length - 1] != '\n' ? "\n" : "",
                  line);
    return file_replace(info, "alternates", 0644, &text, false) < 0
               ? -1
               : areas_give(areas, info, "alternates");
}

int git_borrow(struct base *base, const char *path, bool afresh, struct strings *lenders,
               struct error *err)
{
    struct git *git = git_for(base, path);
    struct arena *arena = git->arena;
    const struct mirror mirror = {&base->areas, afresh};
    struct strings objects = git_object_directories(arena, git->common), large = {0};
    list_each (directory, &objects) {
        strings_add(arena, &large, path_join(arena, path_parent(arena, *directory), "lfs/objects"));
        if (!path_within(*directory, git->common) && !path_within(*directory, base->record->root))
            strings_add_new(arena, lenders, *directory);
    }
    strings_add(arena, &objects, git->store);
    scoped_fd copy = open(base->directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    scoped_fd borrowed = areas_make_directories(&base->areas, copy,
                                                tree_join(arena, BORROWED_DIRECTORY, git->label));
    if (borrowed < 0 || mirror_store(&mirror, &objects, borrowed, "objects", 1) < 0 ||
        mirror_store(&mirror, &large, borrowed, "lfs/objects", 2) < 0 ||
        add_alternate(git, afresh) < 0)
        return fail_errno(err, "cannot give run %s the objects of %s", base->record->id,
                          git->common);
    return 0;
}
