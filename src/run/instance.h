/* A workspace with a sandbox around it, offered to `check` as a launcher. */
#pragma once

#include "run/egress.h"
#include "sandbox/sandbox.h"
#include "sandbox/vm/vm.h"
#include "verify/check/launcher.h"

#include <signal.h>

/* Does what `allow --save` does to the run's policy. Returns the file's path, or NULL. */
typedef const char *keep_host_fn(struct arena *arena, const struct record *record,
                                 const struct endpoint *host, struct error *err);

struct instance_request {
    const struct policy *policy;
    const char *user;                  /* --user, or NULL */
    struct strings command;            /* empty for the probe alone */
    const char *directory;             /* where it starts; NULL for the current one */
    const char *resume;                /* as in workspace_request */
    const struct run_session *session; /* the same */
    copy_progress_fn *progress;
    bool follows; /* `run --follow` */
    bool dry;
    bool unattended;
    keep_host_fn *keep_host; /* or NULL */
};

struct instance {
    struct workspace workspace;
    bool resumed, follows, unattended;
    keep_host_fn *keep_host;
    struct sandbox sandbox;
    struct machine machine; /* under `isolation: microvm` */
    struct egress egress;
    struct run_log *run_log;         /* of a run, from its gate on; see run_log.h */
    const struct mcp_server *server; /* whose it is; NULL for the agent's */
    struct servers *servers;         /* the agent's; see servers.h */
};

/* Opens the workspace and plans the sandbox; nothing is started. */
int instance_open(struct arena *arena, const struct instance_request *request,
                  struct instance *instance, struct error *err);
/* Starts the gateway, if the policy needs one, and the sandbox with the probe in it. */
int instance_start(struct instance *instance, const struct launch *launch, struct error *err);
/* All that `check` should know of it, but how to start it. */
struct launcher instance_launcher(const struct instance *instance);
/* Fails the report on advisory checks that are open although this sandbox is built to close them.
 */
void instance_insist(const struct policy *policy, struct report *report);
/* Fails if the sandbox has reported that its set-up did, with the doctor's advice where it has any.
 */
int instance_failure(struct instance *instance, struct error *err);
/* Holds back the signals that end a process, so that an interrupted check can give its workspace
 * up first. Restoring `before` lets them through. */
void instance_hold_signals(sigset_t *before);
void instance_print(const struct instance *instance, struct buffer *out);
