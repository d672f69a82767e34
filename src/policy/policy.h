/* stockade.yaml as typed data. A zeroed section is its default, which grants nothing. */
#pragma once

#include "policy/agent.h"
#include "policy/budget.h"
#include "policy/log.h"
#include "policy/mcp.h"
#include "policy/microvm.h"
#include "policy/scan.h"
#include "policy/scope.h"
#include "policy/tools.h"
#include "policy/worksheet.h"

#define POLICY_FILE_NAME "stockade.yaml"

enum { TIER_TWO_STEPS = 4, TIER_MAX = 4 };
enum isolation { ISOLATION_NAMESPACES, ISOLATION_MICROVM };

extern const char *const isolation_names[];
extern const char *const company_ca_variables[]; /* ends with NULL */

struct policy_text {
    const char *bytes;
    size_t length;
    const char *origin; /* its file, or the flag that added it */
};

struct policy {
    const char *root;   /* the workspace: absolute, with links followed */
    const char *path;   /* of the file, or NULL for the defaults */
    const char *sha256; /* of its bytes, or NULL */

    /* All that was parsed, in order, for the gateway to parse in its turn. */
    struct LIST(struct policy_text) texts;

    struct tier {
        bool given;
        unsigned level;
    } tier;
    enum isolation isolation;
    struct microvm_policy microvm;
    bool nesting;
    struct workspace_policy workspace;
    struct filesystem_policy filesystem;
    struct environment_policy environment;
    struct network_policy network;
    struct credentials credentials;
    struct agent_policy agent;
    struct mcp_servers mcp;
    struct tools tools;
    struct approval_policy approval;
    struct rate rate;      /* of all actions together */
    struct rate read_rate; /* if it is given, of the reads that no tool covers, in place of that */
    struct models models;
    struct budget_policy budget;
    struct limits_policy limits;
    struct log_policy log;
    struct scope_policy scope;
    struct check_set require;
    struct acceptances accept;
    struct scan_policy scan;
    struct record_policy record;
    struct worksheet worksheet;
    struct checklist_policy checklist;

    const struct org *org; /* the organisation's baseline that it is under, or NULL; see org.h */
};

/* Fills `policy`, whose `root` is set, from text. `file` is the name for messages. A second text
 * adds to the first one's lists, and overrides its single values. */
int policy_parse(struct arena *arena, const char *file, const struct buffer *content,
                 struct policy *policy, struct error *err);
/* The same from a file, which also sets `path` and `sha256`. */
int policy_load(struct arena *arena, const char *file, struct policy *policy, struct error *err);
/* Parses its texts again, so that more can be added to the copy alone. */
int policy_copy(struct arena *arena, const struct policy *policy, struct policy *copy,
                struct error *err);
/* Whether a run has a gateway; and whether the sandbox has a way to it over the network. */
bool policy_needs_gateway(const struct policy *policy);
bool policy_has_network(const struct policy *policy);
/* Whether the gateway may have to terminate TLS; and whether the sandbox needs CAs beyond the
 * system's.
 */
bool policy_reads_traffic(const struct policy *policy);
bool policy_changes_cas(const struct policy *policy);
/* The files of CAs that the user's variables name for Node, Python, curl and git, but none that an
 * agent could write. */
struct strings policy_company_cas(struct arena *arena, const struct policy *policy);
/* The nearest stockade.yaml from `directory` up to the top of its repository, or NULL. */
const char *policy_find(struct arena *arena, const char *directory);
/* The files from which the gateway takes credentials, with links followed. */
struct strings policy_credential_files(struct arena *arena, const struct policy *policy);
