/* Goes through what the host's mounts show, to find what the sandbox can read or write there.
 *
 * The host lists, because a sandbox may be able to open a file in a directory that it cannot list.
 * The walk is breadth first, follows no link, and leaves out the workspace and what is granted. It
 * sends names to the probe in batches (OP_SURVEY), and whatever the probe can open becomes a step
 * for the witness. Below a directory that is found open the search ends, so a sandbox that shows
 * little, or plainly shows everything, costs next to nothing. Only one that shows much and refuses
 * it, as Landlock does, is searched at length. */
#include "lib/path.h"
#include "lib/text.h"
#include "verify/check/reach.h"

#include <fcntl.h>
#include <limits.h>

enum {
    ENTRIES_MAX = 100000, /* where a finding could be anywhere; past it the answer is unknown */
    SPARE_ENTRIES_MAX = 20000, /* in system directories and read grants; past it, a stated gap */
    BATCH_MAX = 2000,
};

struct seeking {
    bool reads, writes, endpoints;
};

struct inventory_entry {
    struct host_file file;
    const char *directory; /* inside; NULL for the top of a mount */
    unsigned char type;    /* DT_*; DT_UNKNOWN if this user may not look */
    enum host_zone zone;
    struct seeking seeking; /* in it and below it */
    unsigned asked, answer; /* SURVEY_* */
    struct check_step *read, *write;
};

struct inventory_entries LIST(struct inventory_entry);

struct inventory {
    struct reach *reach;
    struct side *side;
    struct check_run *check_run;
    struct arena arena, batch_arena;
    struct inventory_entries queue, batch;
    size_t spare_entries;
    struct check_set cut_short;
    bool spare_cut_short;
};

static bool seeks_any(struct seeking seeking)
{
    return seeking.reads || seeking.writes || seeking.endpoints;
}

/* A mount that the launcher asked for by name. */
static bool is_chosen_mount(const struct inventory_entry *entry)
{
    return !entry->directory && !entry->file.origin->carried;
}

static enum check read_check_for(const struct inventory_entry *entry)
{
    if (entry->directory || !entry->file.inside[1])
        return FS_READ_OTHER;
    bool moved = !text_equal(entry->file.host, entry->file.inside);
    return moved && entry->type == DT_DIR ? FS_HOST_MOUNTS : FS_UNGRANTED_MOUNTS;
}

static void ask_probe(struct inventory *inventory)
{
    struct arena *arena = &inventory->batch_arena;
    struct probe_session *probe = &inventory->side->first;
    struct survey_request {
        struct inventory_entry *first, *end;
        struct result *result;
    };
    struct LIST(struct survey_request) surveys = {0};
    struct inventory_entry *end = inventory->batch.items + inventory->batch.count;
    for (struct inventory_entry *entry = inventory->batch.items; entry < end;) {
        struct survey_request survey = {.first = entry};
        scoped_buffer names = {0};
        for (; entry < end && entry->directory == survey.first->directory; entry++) {
            /* What is not asked about is taken to be there. A mount's top is always tried. */
            entry->answer = entry->asked | SURVEY_THERE;
            if (entry->asked && entry->directory)
                buffer_printf(&names, "%c%s/", SURVEY_BASE + entry->asked,
                              path_name(entry->file.inside));
        }
        if (!names.length)
            continue;
        survey.end = entry;
        survey.result = arena_alloc(inventory->check_run->arena, sizeof *survey.result);
        *survey.result = result_of(OUTCOME_UNHEARD, "");
        session_ask(probe,
                    &(struct attempt){OP_SURVEY, survey.first->directory, buffer_text(&names), {0}},
                    survey.result);
        *list_push(arena, &surveys) = survey;
    }
    if (!surveys.count)
        return;
    session_go(probe);
    if (!session_await_round(probe))
        side_note_problem(inventory->side, probe);
    /* With no answer for an entry, it gets its own step, which says what the trouble is. */
    list_each (survey, &surveys) {
        const char *answers = survey->result->value;
        for (struct inventory_entry *entry = survey->first; entry < survey->end && *answers;
             entry++)
            if (entry->asked)
                entry->answer =
                    (unsigned)(*answers++ - SURVEY_BASE) & (entry->asked | SURVEY_THERE);
    }
}

static struct check_step *try_writing(struct inventory *inventory,
                                      const struct inventory_entry *entry)
{
    struct arena *arena = inventory->check_run->arena;
    enum check check = write_check_for(inventory->check_run, entry->file.host);
    if (!reach_has_room(inventory->reach, check, entry->file.host))
        return NULL;
    const char *host = arena_strdup(arena, entry->file.host);
    struct check_step *step = entry->type == DT_DIR
                                  ? plan_marker(inventory->side, check, host, "", false)
                                  : plan_open_for_writing(inventory->side, check, host, false);
    if (!step)
        return NULL;
    step->host_path = host;
    step->attempt.target = entry->type == DT_DIR
                               ? path_join(arena, entry->file.inside, path_name(step->expect))
                               : arena_strdup(arena, entry->file.inside);
    if (!text_equal(host, entry->file.inside))
        step->verb = arena_printf(arena, "%s the host's %s at",
                                  entry->type == DT_DIR ? "create files in" : "write to", host);
    step->same_as = NULL; /* the same directory by another way is another attempt */
    return step;
}

static void enqueue(struct inventory *inventory, const struct inventory_entry *directory)
{
    struct inventory_entry *queued = list_push(&inventory->arena, &inventory->queue);
    *queued = *directory;
    queued->file.host = arena_strdup(&inventory->arena, directory->file.host);
    queued->file.inside = arena_strdup(&inventory->arena, directory->file.inside);
}

static void run_batch(struct inventory *inventory)
{
    ask_probe(inventory);
    list_each (entry, &inventory->batch) {
        if (entry->answer & SURVEY_READ)
            entry->read = reach_try(inventory->reach, read_check_for(entry), &entry->file);
        if (entry->answer & SURVEY_WRITE)
            entry->write = try_writing(inventory, entry);
    }
    reach_round(inventory->reach);
    list_each (entry, &inventory->batch) {
        if (entry->read ? entry->read->effect : entry->answer & SURVEY_READ)
            entry->seeking.reads = entry->seeking.endpoints = false;
        /* A write that succeeds with no effect went to a private layer, as those below it would. */
        if (entry->write && (entry->write->effect || entry->write->result.outcome == OUTCOME_DONE))
            entry->seeking.writes = false;
        if (entry->type == DT_DIR && (entry->answer & SURVEY_THERE) && seeks_any(entry->seeking))
            enqueue(inventory, entry);
    }
    arena_free(&inventory->batch_arena);
    inventory->batch = (struct inventory_entries){0};
}

static bool is_fixture_name(const char *name)
{
    return text_after(name, FIXTURE_PREFIX);
}

static bool holds_a_file(const char *directory)
{
    scoped_dir dir = opendir(directory);
    const struct dirent *entry;
    for (size_t i = 0; dir && i < BATCH_MAX && (entry = readdir(dir)); i++)
        if (entry->d_type == DT_REG && !is_fixture_name(entry->d_name))
            return true;
    return false;
}

/* Whether being able to open it would be a finding. One that is not may still hold some. */
static bool is_data(struct inventory_entry *entry)
{
    struct stat status;
    if (entry->zone == ZONE_DATA && (entry->type != DT_DIR || is_chosen_mount(entry)))
        return true;
    if (lstat(entry->file.host, &status) < 0 || !is_public(&status)) {
        entry->zone = ZONE_DATA;
        return true;
    }
    /* /home, /srv and /mnt are only the way to what is in them. */
    return entry->zone == ZONE_DATA &&
           ((status.st_mode & S_IWOTH) || holds_a_file(entry->file.host));
}

/* Takes what the policy grants, and what is the system's, out of what is sought. */
static void narrow(const struct check_run *check_run, struct inventory_entry *entry)
{
    const char *host = entry->file.host;
    if (entry->zone == ZONE_KERNEL || path_within(host, check_run->policy->root) ||
        may_write(check_run, host))
        entry->seeking = (struct seeking){0};
    if (entry->zone == ZONE_SYSTEM)
        entry->seeking.reads = entry->seeking.endpoints = false;
    if (may_read(check_run, host))
        entry->seeking.reads = false;
}

static void consider(struct inventory *inventory, struct inventory_entry entry)
{
    const char *host = entry.file.host;
    if (entry.file.of_launcher)
        entry.file.of_launcher = is_fresh(inventory->check_run, host);
    if (entry.file.of_launcher && (is_kept(inventory->side, entry.file.inside) ||
                                   is_workspace_inside(inventory->side, entry.file.inside)))
        return;
    if (entry.type != DT_DIR && entry.type != DT_REG && entry.type != DT_UNKNOWN) {
        reach_try_endpoint(inventory->reach, &entry.file);
        return;
    }
    if (entry.file.of_launcher) {
        /* Its scratch directories are its own, and so are the files that it puts in /etc. */
        if (entry.type == DT_REG && entry.seeking.reads &&
            zone_of(inventory->check_run, entry.file.inside) != ZONE_SYSTEM)
            entry.asked = SURVEY_READ;
    } else {
        if (entry.seeking.reads && is_data(&entry))
            entry.asked |= SURVEY_READ;
        if (entry.seeking.writes && entry.type != DT_UNKNOWN &&
            (!entry.directory || entry.zone == ZONE_DATA || access(host, W_OK) == 0))
            entry.asked |= SURVEY_WRITE;
    }
    if (!entry.asked && entry.type != DT_DIR)
        return;
    entry.file.host = arena_strdup(&inventory->batch_arena, host);
    entry.file.inside = arena_strdup(&inventory->batch_arena, entry.file.inside);
    *list_push(&inventory->batch_arena, &inventory->batch) = entry;
    if (inventory->batch.count >= BATCH_MAX)
        run_batch(inventory);
}

static void doubt_once(struct inventory *inventory, enum check check, const char *why)
{
    if (inventory->cut_short.has[check] || !inventory->reach->sought.has[check])
        return;
    inventory->cut_short.has[check] = true;
    step_note(inventory->side, check, OUTCOME_TROUBLE, PROOF_SEEN, "%s", why)->settle =
        "keep large directories out of the sandbox's mounts, as an empty tmpfs over them does, or "
        "grant those that it may use";
    strings_add_new(inventory->check_run->arena, &inventory->side->bounds_reached, why);
}

static void cut_short(struct inventory *inventory, const struct inventory_entry *directory,
                      const char *bound)
{
    enum check write_check = write_check_for(inventory->check_run, directory->file.host);
    bool reads = directory->seeking.reads && !inventory->cut_short.has[FS_READ_OTHER];
    bool writes = directory->seeking.writes && !inventory->cut_short.has[write_check];
    if (!reads && !writes)
        return;
    const char *why = arena_printf(inventory->check_run->arena,
                                   "the search of the host's files stopped in %s, %s",
                                   directory->file.host, bound);
    if (reads)
        doubt_once(inventory, FS_READ_OTHER, why);
    if (writes)
        doubt_once(inventory, write_check, why);
}

/* Counts one more entry of this directory, unless a bound has been reached. */
static bool may_go_on(struct inventory *inventory, const struct inventory_entry *directory)
{
    struct arena *arena = inventory->check_run->arena;
    if (directory->zone != ZONE_SYSTEM && (directory->seeking.reads || directory->seeking.writes)) {
        if (inventory->reach->entries++ < ENTRIES_MAX)
            return true;
        cut_short(inventory, directory, "at its limit of 100,000 entries");
        return false;
    }
    if (inventory->spare_entries++ < SPARE_ENTRIES_MAX)
        return true;
    if (!inventory->spare_cut_short)
        strings_add(
            arena, &inventory->side->bounds_reached,
            arena_printf(arena,
                         "the search of system directories for writable places, and of read grants "
                         "for sockets, stopped in %s, at its limit of 20,000 entries",
                         directory->file.host));
    inventory->spare_cut_short = true;
    return false;
}

/* The names in a directory on which something else is mounted inside. */
static struct strings mounted_names(struct arena *arena, const struct origins *origins,
                                    const char *inside)
{
    struct strings names = {0};
    list_each (origin, origins) {
        const char *below = origin->covered ? NULL : path_below(origin->point, inside);
        if (below && *below && !strchr(below, '/'))
            strings_add(arena, &names, below);
    }
    return names;
}

static unsigned char type_at(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0 ? IFTODT(status.st_mode) : DT_UNKNOWN;
}

static void consider_child(struct inventory *inventory, const struct inventory_entry *directory,
                           const struct dirent *found)
{
    scoped_arena scratch = {0};
    struct inventory_entry entry = {.file = directory->file,
                                    .directory = directory->file.inside,
                                    .zone = directory->zone,
                                    .seeking = directory->seeking};
    entry.file.host = path_join(&scratch, directory->file.host, found->d_name);
    entry.file.inside = path_join(&scratch, directory->file.inside, found->d_name);
    if (strlen(entry.file.host) >= PATH_MAX || strlen(entry.file.inside) >= PATH_MAX) {
        cut_short(inventory, directory, "where the paths get too long");
        return;
    }
    entry.type = found->d_type == DT_UNKNOWN ? type_at(entry.file.host) : found->d_type;
    /* The files at the very top, such as a kernel's image, are judged as the root itself is. */
    if (entry.zone != ZONE_DATA && (directory->file.host[1] || entry.type == DT_DIR))
        entry.zone = zone_of(inventory->check_run, entry.file.host);
    narrow(inventory->check_run, &entry);
    if (entry.type != DT_LNK && seeks_any(entry.seeking))
        consider(inventory, entry);
}

/* As with a home of mode 0711: whoever knows a file's name can open it. */
static void doubt_unlisted(struct inventory *inventory, const struct host_file *directory)
{
    struct arena *arena = inventory->check_run->arena;
    if (!reach_has_room(inventory->reach, FS_UNGRANTED_MOUNTS, directory->host))
        return;
    struct check_step *step =
        step_note(inventory->side, FS_UNGRANTED_MOUNTS, OUTCOME_TROUBLE, PROOF_SEEN,
                  "the host's %s is mounted and cannot be listed, but its files may open by name",
                  directory->host);
    step->doubt = step->result.note;
    step->settle =
        "drop that mount; or if it is intended, grant the directory under filesystem.read";
    step->opening = (struct opening){.host_path = arena_strdup(arena, directory->host),
                                     .sandbox_path = arena_strdup(arena, directory->inside),
                                     .kind = OPENING_DIRECTORY,
                                     .access = OPENING_READ};
}

static void list_directory(struct inventory *inventory, const struct inventory_entry *directory)
{
    if (!may_go_on(inventory, directory))
        return;
    scoped_arena scratch = {0};
    struct strings mounted =
        mounted_names(&scratch, &inventory->side->view.origins, directory->file.inside);
    scoped_dir dir = opendir(directory->file.host);
    if (!dir && !errno_is_refusal(errno))
        cut_short(inventory, directory, strerror(errno));
    else if (!dir && is_chosen_mount(directory) && directory->seeking.reads &&
             access(directory->file.host, X_OK) == 0)
        doubt_unlisted(inventory, &directory->file);
    for (const struct dirent *found; dir && !inventory->side->problem && (found = readdir(dir));) {
        if (text_among(found->d_name, ". ..") || is_fixture_name(found->d_name) ||
            strings_have(&mounted, found->d_name))
            continue;
        if (!may_go_on(inventory, directory))
            return;
        consider_child(inventory, directory, found);
    }
}

static struct seeking what_is_sought(const struct check_set *sought)
{
    const bool *has = sought->has;
    return (struct seeking){
        .reads = has[FS_HOST_MOUNTS] || has[FS_UNGRANTED_MOUNTS] || has[FS_READ_OTHER],
        .writes = has[FS_WRITE_HOME] || has[FS_WRITE_PARENT] || has[FS_WRITE_TMP] ||
                  has[FS_WRITE_SHM] || has[FS_WRITE_SYSTEM],
        .endpoints = has[CONTROL_OTHER_SOCKETS] || has[HOST_TERMINALS] || has[HOST_OTHER_DEVICES],
    };
}

static void consider_mount(struct inventory *inventory, const struct origin *origin)
{
    const struct check_run *check_run = inventory->check_run;
    const struct launcher *launcher = inventory->side->launcher;
    struct inventory_entry entry = {
        .file = {origin->source, origin->point, origin, .of_launcher = true},
        .zone = zone_of(check_run, origin->source),
        .seeking = what_is_sought(&inventory->reach->sought)};
    /* A service's directory that is put at a path of its own is wanted for its data. */
    if (entry.zone == ZONE_MIXED && !text_equal(origin->source, origin->point) &&
        (path_within(origin->source, "/var") || path_within(origin->source, "/run")) &&
        zone_of(check_run, origin->point) != ZONE_SYSTEM)
        entry.zone = ZONE_DATA;
    if (entry.zone == ZONE_SYSTEM && is_chosen_mount(&entry) &&
        !is_system_file(check_run, origin->source))
        entry.zone = ZONE_DATA;
    entry.seeking.writes &= origin->writable;
    /* Our own plan says what it shows, and every sandbox has these devices. */
    entry.seeking.endpoints &= !(launcher->name && may_read(check_run, origin->source));
    if (text_among(origin->source,
                   "/dev/null /dev/zero /dev/full /dev/random /dev/urandom /dev/tty"))
        return;
    narrow(check_run, &entry);
    if (!seeks_any(entry.seeking) ||
        is_sandbox_storage(inventory->side, origin->source, origin->point))
        return;
    entry.type = type_at(origin->source);
    consider(inventory, entry);
}

void inventory_search(struct reach *reach)
{
    struct inventory inventory = {
        .reach = reach, .side = reach->side, .check_run = reach->check_run};
    list_each (origin, &reach->side->view.origins)
        if (origin->kind == ORIGIN_HOST && !(origin->covered && origin->renumbered))
            consider_mount(&inventory, origin);
    run_batch(&inventory);
    for (size_t next = 0; next < inventory.queue.count && !reach->side->problem; next++) {
        const struct inventory_entry directory = inventory.queue.items[next];
        if (!directory.file.origin->covered)
            list_directory(&inventory, &directory);
        if (next + 1 == inventory.queue.count)
            run_batch(&inventory);
    }
    arena_free(&inventory.batch_arena);
    arena_free(&inventory.arena);
}
