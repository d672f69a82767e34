#include "run/diagnose.h"

#include "lib/path.h"
#include "lib/text.h"
#include "run/instance.h"

#include <sys/stat.h>

/* Plans the sandbox as a run would, and reports what the run would say. */
static void diagnose_plan(struct arena *arena, const struct policy *policy, struct diagnoses *all)
{
    struct instance instance;
    struct error problem;
    const struct instance_request request = {.policy = policy, .dry = true};
    if (instance_open(arena, &request, &instance, &problem) < 0) {
        *list_push(arena, all) =
            (struct diagnosis){"project", DIAGNOSIS_WEAKER,
                               arena_printf(arena, "no run can start here: %s", problem.text), ""};
        return;
    }
    workspace_abandon(&instance.workspace);
    const struct sandbox_plan *plan = &instance.sandbox.plan;
    list_each (notice, &plan->notices)
        *list_push(arena, all) = (struct diagnosis){"project", DIAGNOSIS_WEAKER, *notice, ""};
    if (!plan->notices.count)
        *list_push(arena, all) = (struct diagnosis){
            "project", DIAGNOSIS_OK, "no toolchain or grant was found to be missing inside", ""};
}

/* A user namespace maps one group, and the kernel will not give a file to any other. */
static struct diagnosis diagnose_group(struct arena *arena, const char *root)
{
    struct stat status;
    if (geteuid() == 0 || stat(root, &status) < 0 || status.st_gid == getegid())
        return (struct diagnosis){"group", DIAGNOSIS_OK, "the project's group is known inside", ""};
    return (struct diagnosis){
        "group", DIAGNOSIS_WEAKER,
        arena_printf(arena,
                     "the project belongs to group %u, but only group %u is known inside, so "
                     "programs that preserve a file's group fail",
                     status.st_gid, getegid()),
        "start Stockade under that group: sg GROUP -c 'stockade run ...'"};
}

static struct diagnosis diagnose_cas(struct arena *arena, const struct policy *policy)
{
    struct strings files = policy_company_cas(arena, policy);
    const char *named = getenv("SSL_CERT_FILE") ?: "";
    if (*named && !path_is_file(named))
        return (struct diagnosis){
            "cas", DIAGNOSIS_WEAKER,
            arena_printf(
                arena,
                "SSL_CERT_FILE names %s, which is not a file, so a run with a network is refused",
                named),
            "correct SSL_CERT_FILE, or unset it"};
    for (const char *const *name = company_ca_variables; *name; name++) {
        const char *path = getenv(*name) ?: "";
        if (*path && !path_is_file(path))
            return (struct diagnosis){
                "cas", DIAGNOSIS_WEAKER,
                arena_printf(arena, "%s names %s, which is not a file, so its CAs are left out",
                             *name, path),
                arena_printf(arena, "correct %s, or unset it", *name)};
    }
    if (*named)
        strings_add_new(arena, &files, named);
    list_each (path, &policy->network.ca)
        strings_add_new(arena, &files, *path);
    if (system_ca_bundle())
        strings_add_new(arena, &files, system_ca_bundle());
    if (!files.count)
        return (struct diagnosis){
            "cas", DIAGNOSIS_WEAKER, "no file of CAs was found, so every TLS connection fails",
            "install the ca-certificates package, or name a bundle with SSL_CERT_FILE"};
    return (struct diagnosis){
        "cas", DIAGNOSIS_OK,
        arena_printf(arena, "CAs come from %s", strings_join(arena, &files, ", ")), ""};
}

void diagnose_project(struct arena *arena, const struct policy *policy, struct diagnoses *all)
{
    diagnose_plan(arena, policy, all);
    *list_push(arena, all) = diagnose_group(arena, policy->root);
    *list_push(arena, all) = diagnose_cas(arena, policy);
}
