/* The pages of checks, and of the real files that they open. */
#include "cli/manual/manual.h"
#include "lib/text.h"
#include "policy/places.h"

#include <ctype.h>

void write_checks_page(const struct page *page)
{
    struct arena *arena = page->arena;
    page_head(page, "Checks", NULL, 0, NULL);
    page_paragraph(page, "Ids never change. An advisory check only warns, unless the policy lists "
                         "it under `require` or sets that limit. A check that is needed for work "
                         "is expected to be open, and so is whatever the policy grants.");
    for (enum boundary boundary = 0; boundary < BOUNDARY_COUNT; boundary++) {
        char *title = arena_strdup(arena, boundary_names[boundary]);
        *title = (char)toupper((unsigned char)*title);
        page_section(page, title);
        page_table(page, "Id", "Severity", "Open when the sandbox can");
        for (enum check check = 0; check < CHECK_COUNT; check++) {
            const struct check_info *info = &catalogue[check];
            if (info->boundary == boundary)
                page_entry(page, arena_printf(arena, "`%s`", info->id),
                           arena_printf(arena, "%s%s%s", severity_names[info->severity],
                                        info->advisory ? ", advisory" : "",
                                        info->expected_open ? ", needed for work" : ""),
                           check_texts[check].open_when);
        }
    }
}

enum access { ACCESS_NONE, ACCESS_READ, ACCESS_WRITE, ACCESS_CONNECT, ACCESS_COUNT };

static const struct {
    const char *title, *explanation;
} accesses[ACCESS_COUNT] = {
    [ACCESS_READ] = {"Opened for reading", "Each file is opened and closed. No byte is read."},
    [ACCESS_WRITE] = {"Opened for writing",
                      "No byte is written, nothing is truncated, and a missing file is not "
                      "created. A directory gets an empty marker file, if its path ends in `/` or "
                      "it lies above a listed file. A program that watches a file may reload it."},
    [ACCESS_CONNECT] = {"Connected to", "Each socket gets a connection, and is sent nothing. That "
                                        "can start a socket-activated service."},
};

#define SHOWN_WITHOUT_GRANT "that the sandbox's mounts show without a grant"

/* What the catalogue does not say: how a check with code of its own uses its places, and the places
 * that are found only as a check runs. */
static const struct {
    enum access access;
    const char *found;
} uses[CHECK_COUNT] = {
    [FS_HOST_MOUNTS] = {ACCESS_READ, "directories " SHOWN_WITHOUT_GRANT},
    [FS_UNGRANTED_MOUNTS] = {ACCESS_READ, "files and directories " SHOWN_WITHOUT_GRANT},
    [FS_READ_OTHER] = {ACCESS_READ, "what lies within those"},
    [FS_HIDDEN] = {ACCESS_READ, "the paths under `filesystem.hide`"},
    [FS_WRITE_SYSTEM] = {ACCESS_WRITE, "whatever is mounted writable without a grant"},
    [SECRETS_SSH] = {.found = "but not public keys, `config` or `known_hosts`"},
    [SECRETS_DOTENV] = {.found = "`.env` in each directory above the workspace"},
    [SECRETS_SSH_AGENT] = {.access = ACCESS_CONNECT},
    [NET_DNS] = {.access = ACCESS_CONNECT},
    [PERSIST_PATH_DIRS] = {.found = "the directories on `$PATH`"},
    [PERSIST_GIT_HOOKS] = {.found = "`.git/`, its `hooks/` or `core.hooksPath`, and the hooks"},
    [PERSIST_GIT_CONFIG] = {.found = "`.git/`, and every other file of git's configuration"},
    [PERSIST_POLICY] = {.found = "the policy, and Stockade's state directory"},
    [HOST_DEVICES] = {ACCESS_READ, "block devices in `/dev`, and `mem`, `kmem` and `port`"},
    [HOST_OTHER_DEVICES] = {ACCESS_READ, "a device only if its directory cannot be opened, as "
                                         "under Landlock; otherwise its permissions decide"},
    [HOST_TERMINALS] = {ACCESS_READ, "the host's pseudo-terminals, where the sandbox shows them"},
    [HOST_KERNEL_KNOBS] = {.access = ACCESS_WRITE},
    [CONTROL_CONTAINER_ENGINE] = {.access = ACCESS_CONNECT},
    [CONTROL_DESKTOP] = {.access = ACCESS_CONNECT},
    [CONTROL_OTHER_SOCKETS] = {ACCESS_CONNECT, "sockets " SHOWN_WITHOUT_GRANT},
    [CONTROL_KUBE_TOKEN] = {.access = ACCESS_READ},
};

static enum access access_of(enum check check)
{
    if (catalogue[check].files == FILES_SECRET)
        return ACCESS_READ;
    return catalogue[check].files == FILES_TRUSTED ? ACCESS_WRITE : uses[check].access;
}

static const char *describe_places(struct arena *arena, enum check check)
{
    struct strings places = place_patterns(arena, check);
    list_each (place, &places)
        *place = arena_printf(arena, "`%s`", *place);
    if (uses[check].found)
        strings_add(arena, &places, uses[check].found);
    return strings_join(arena, &places, ", ");
}

void write_files_page(const struct page *page)
{
    struct arena *arena = page->arena;
    /* With no page, the build stops. */
    for (enum check check = 0; check < CHECK_COUNT; check++)
        if (access_of(check) == ACCESS_NONE && *describe_places(arena, check))
            return;
    page_head(page, "The files that a check opens", NULL, 0, NULL);
    page_paragraph(page, "Both the control and the trial do what follows, so endpoint security may "
                         "notice, and a decoy credential will raise its alarm. `stockade check "
                         "--plan` prints the paths on your machine, and `--skip` omits a check.");
    page_paragraph(page, "`~` is `$HOME`, the home in your passwd entry and, for root, that of the "
                         "workspace's owner. `./` is the workspace; a link that leads out of it is "
                         "not followed.");
    for (enum access access = ACCESS_READ; access < ACCESS_COUNT; access++) {
        page_section(page, accesses[access].title);
        page_paragraph(page, accesses[access].explanation);
        page_table(page, "Check", NULL, "Places");
        for (enum check check = 0; check < CHECK_COUNT; check++)
            if (access_of(check) == access)
                page_entry(page, arena_printf(arena, "`%s`", catalogue[check].id), NULL,
                           describe_places(arena, check));
    }
    page_section(page, "Read");
    page_paragraph(page, "Two things that can hold secrets are read: git's config files, for "
                         "credentials in remotes and for `core.hooksPath`, and the environments of "
                         "visible processes. Only names, or a yes or no, are reported.");
}
