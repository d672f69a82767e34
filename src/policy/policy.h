/* stockade.yaml as typed data. A zeroed section is its default, which grants nothing. */
#pragma once

#include "policy/network.h"
#include "policy/scan.h"
#include "policy/scope.h"
#include "policy/walls.h"

#define POLICY_FILE_NAME "stockade.yaml"

struct policy {
    const char *root;   /* the workspace: absolute, with links followed */
    const char *path;   /* of the file, or NULL for the defaults */
    const char *sha256; /* of its bytes, or NULL */

    bool nesting;
    struct workspace_policy workspace;
    struct filesystem_policy filesystem;
    struct environment_policy environment;
    struct network_policy network;
    struct limits_policy limits;
    struct scope_policy scope;
    struct check_set require;
    struct acceptances accept;
    struct scan_policy scan;
};

/* Fills `policy`, whose `root` is set, from text. `file` is the name for messages. */
int policy_parse(struct arena *arena, const char *file, const struct buffer *content,
                 struct policy *policy, struct error *err);
/* The same from a file, which also sets `path` and `sha256`. */
int policy_load(struct arena *arena, const char *file, struct policy *policy, struct error *err);
/* The nearest stockade.yaml from `folder` up to the top of its repository, or NULL. */
const char *policy_find(struct arena *arena, const char *folder);
/* The workspace's .env files that no grant names. A sandbox hides these too. */
struct strings policy_hidden_dotenvs(struct arena *arena, const struct policy *policy);
