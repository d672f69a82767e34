/* The built-in sandbox as plain data: what `run --dry-run` prints, and what sandbox_start()
 * applies. */
#pragma once

#include "lib/git_config.h"
#include "policy/policy.h"
#include "sandbox/kept.h"
#include "sandbox/listeners.h"
#include "workspace/workspace.h"

enum plan_mount_kind {
    MOUNT_DIRECTORY,         /* empty, private and writable */
    MOUNT_SEALED_DIRECTORY,  /* private, and read-only once the plan has filled it */
    MOUNT_LINK,              /* `source` is its target */
    MOUNT_TEXT,              /* a private file; `source` is its content */
    MOUNT_READ_ONLY,         /* the host's `source` */
    MOUNT_READ_ONLY_OVERLAY, /* the same, with its sockets cut off where that is possible */
    MOUNT_WRITABLE,
    MOUNT_COPY,    /* `source` is the run's private copy of the host's `at` */
    MOUNT_OVERLAY, /* on a directory that is too large to copy */
    MOUNT_DEVICE,
    MOUNT_TERMINALS,
    MOUNT_PROC,
    MOUNT_MASK,     /* something empty and read-only, over what is there */
    MOUNT_OVERRIDE, /* a private file at `source`, which holds `text`, shown read-only */
};

/* One step in building the sandbox's file tree: a mount, or an entry in its private root. */
struct plan_mount {
    enum plan_mount_kind kind;
    const char *at, *source;
    const char *upper, *work; /* of an overlay */
    const char *text;
    const char *why;
    bool system;            /* one of the directories and devices that every sandbox has */
    bool owners;            /* the workspace owner's files, to be shown as the sandbox user's */
    bool filtered;          /* made from the host's file at that path, so a mask removes it */
    bool kept;              /* `source` is Stockade's own, and is made if it is missing */
    bool copied;            /* `source` is the run's own, and has nothing hidden in it */
    bool file;              /* ...as a file */
    struct shared_overlay { /* an overlay that other sandboxes share passes over a socket */
        int socket;
        unsigned copies; /* to send, once it is mounted */
        bool received;   /* from the sandbox that made it */
    } shared;
};

static inline bool mount_is_from_host(const struct plan_mount *mount)
{
    return mount->kind == MOUNT_READ_ONLY || mount->kind == MOUNT_READ_ONLY_OVERLAY ||
           mount->kind == MOUNT_WRITABLE || mount->kind == MOUNT_COPY ||
           mount->kind == MOUNT_OVERLAY;
}

struct sandbox_account {
    uid_t uid, owner_uid; /* who runs inside; whose the workspace's files are on disk */
    gid_t gid, owner_gid;
    bool from_root;
    bool writes_as_owner; /* it is mapped, and some of its writes land on the host at once */
};

static inline bool account_is_mapped(const struct sandbox_account *account)
{
    return account->uid != account->owner_uid || account->gid != account->owner_gid;
}

struct sandbox_plan {
    struct arena *arena;
    const struct policy *policy;
    struct sandbox_account account;
    const char *home;
    struct LIST(struct plan_mount) mounts;  /* in the order in which they are made */
    struct LIST(struct plan_mount) emptied; /* masks that are not needed: the copy has stand-ins */
    struct strings environment;
    struct strings placeholders; /* one for each credential */
    struct strings shown;        /* host directories shown read-only, besides the system's */
    struct strings masked;       /* credentials in toolchains, for the gate to try */
    struct strings unchanged;    /* toolchains' settings and the user's scripts, for a scan */
    struct strings changeable;   /* the workspace and the write grants: an agent's to change */
    struct strings notices;      /* for the user, before the launch */
    const char *pnpm_settings;   /* the file inside, or NULL */
    struct kept_store kept;      /* set if the policy keeps anything */
};

/* Who the sandbox runs as. `user` is --user, or NULL. */
int account_choose(const char *root, const char *user, struct sandbox_account *account,
                   struct error *err);
/* Refuses a workspace that is /, or holds home or the state directory. */
int plan_check_workspace(struct arena *arena, const char *root, struct error *err);
int plan_make(struct arena *arena, const struct policy *policy,
              const struct sandbox_account *account, const struct workspace *workspace,
              struct sandbox_plan *plan, struct error *err);
/* The file tree and the environment. Values that the policy passes or sets are left out. */
void plan_print(const struct sandbox_plan *plan, struct buffer *out);

/* The host's path of the login that the agent of `run --agent` has made inside, or would make. */
const char *plan_login_path(struct arena *arena, const struct policy *policy);

/* `gateway` is where the sandbox is to send them. */
struct listeners plan_listeners(const struct sandbox_plan *plan, int gateway);

/* For the files that make a plan. */
struct plan_mount *plan_add(struct sandbox_plan *plan, enum plan_mount_kind kind, const char *at,
                            const char *source, const char *why);
/* Adds each link on the way to `path`, and returns where it leads. */
const char *plan_follow(struct sandbox_plan *plan, const char *path);
/* The same, but NULL if a link leads out of a changeable place: an agent may have made it. */
const char *plan_follow_fixed(struct sandbox_plan *plan, const char *path);
/* The innermost mount that shows the host at `path`, or NULL. */
const struct plan_mount *plan_host_mount(const struct sandbox_plan *plan, const char *path);
/* Whether a file of the sandbox's own can go there: nothing of the host's or kept is in the way. */
bool plan_is_free(const struct sandbox_plan *plan, const char *at);
void plan_notify(struct sandbox_plan *plan, const char *format, ...) PRINTF_LIKE(2);
const char *plan_host_name(const struct sandbox_plan *plan);

#define WHY_REGISTRIES "your registries, without credentials"
/* Puts `text` in place of the host's file, whether or not its directory is shown. */
void plan_put_file(struct sandbox_plan *plan, const char *at, const char *text, const char *why);
/* A small file's text; NULL if it is missing, or if an agent could choose what it leads to. */
const char *plan_read_settings(struct sandbox_plan *plan, const char *path);
/* The same for a package manager's file, cut down to its registries. */
const char *plan_registry_settings(struct sandbox_plan *plan, const char *path);
/* Says that an address in this file or variable is left out. */
void plan_report_registry(struct sandbox_plan *plan, const char *source);
const char *plan_redacted(struct sandbox_plan *plan, const char *text);
/* Hides a script or a note of the user's own, if it holds a token or a private key. */
void plan_search_own_file(struct sandbox_plan *plan, const char *path);
/* The same for the files in a directory such as ~/bin, and one level below it. */
void plan_search_own_directory(struct sandbox_plan *plan, const char *directory);
/* Hides the credentials in a file or directory that is shown without a grant. */
void plan_mask_credentials(struct sandbox_plan *plan, const char *path);

/* The directories of /etc that hold an organisation's rules for agents. */
#define AGENT_SETTINGS "claude-code codex gemini-cli opencode"
void plan_etc(struct sandbox_plan *plan);
void plan_hardware(struct sandbox_plan *plan);
/* Opens the devices in a granted directory of /dev. */
void plan_devices_in(struct sandbox_plan *plan, const char *directory, const char *why);
/* Whether it selects a toolchain, and so is passed on as it is. */
bool is_toolchain_variable(const char *name);
struct strings toolchain_path_directories(const struct sandbox_plan *plan);
bool toolchain_is_of_windows(const char *directory);
void plan_toolchains(struct sandbox_plan *plan);
/* Tells the user of programs and links that work outside, but not inside. */
void plan_report_missing(struct sandbox_plan *plan);
/* Package managers' settings in home, and their variables. */
void plan_package_files(struct sandbox_plan *plan);
void plan_package_variables(struct sandbox_plan *plan);
/* A file in the sandbox's own home, unless the policy puts something else there; or NULL. */
struct plan_mount *plan_home_file(struct sandbox_plan *plan, const char *name, const char *text,
                                  const char *why);
void plan_environment(struct sandbox_plan *plan, const struct workspace *workspace);
void plan_git_settings(struct sandbox_plan *plan, const struct git_config *config,
                       const struct hidden_paths *hidden);
/* Lines for git's configuration inside; "" if no credential could be git's. */
const char *plan_git_credentials(const struct sandbox_plan *plan);
void plan_agent_files(struct sandbox_plan *plan);
/* Whether the policy passes or sets this variable. */
bool plan_policy_gives(const struct sandbox_plan *plan, const char *name);
void plan_set(struct sandbox_plan *plan, const char *name, const char *value);
void plan_gateway_files(struct sandbox_plan *plan);
void plan_gateway_variables(struct sandbox_plan *plan);
void plan_java_trust(struct sandbox_plan *plan);
