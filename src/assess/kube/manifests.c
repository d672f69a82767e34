#include "assess/kube/manifests.h"

#include "lib/base64.h"
#include "lib/path.h"
#include "lib/text.h"
#include "lib/yaml_write.h"
#include "verify/check/image.h"

#include <inttypes.h>
#include <sys/param.h>

#define PROBE_DIRECTORY "/stockade"
#define PROBE_FILE "stockade-probe"
#define NAME_LABEL "app.kubernetes.io/name"

enum {
    POD_USER = 1000,
    CHECK_SECONDS = 600,
    /* Where the policy sets no limit. */
    USUAL_MEMORY_MIB = 4096,
    USUAL_DISK_MIB = 10240,
    USUAL_MILLICPUS = 2000,
    /* Left unsaid, a request is the whole limit, and few nodes would have room. */
    REQUESTED_MIB = 128,
    REQUESTED_MILLICPUS = 100,
};

/* Kubernetes expands $(NAME) in commands and values, and reads $$ as $. */
static json_t *literal(const char *text)
{
    scoped_buffer escaped = {0};
    for (const char *at = text; *at; at++)
        buffer_add(&escaped, *at == '$' && at[1] && strchr("$(", at[1]) ? "$$" : at,
                   *at == '$' && at[1] && strchr("$(", at[1]) ? 2 : 1);
    return json_string(buffer_text(&escaped));
}

static json_t *literals(const struct strings *argv)
{
    json_t *array = json_array();
    list_each (word, argv)
        json_array_append_new(array, literal(*word));
    return array;
}

static json_t *bytes_quantity(uint64_t bytes)
{
    if (bytes % (1 << 30) == 0)
        return json_sprintf("%" PRIu64 "Gi", bytes >> 30);
    if (bytes % (1 << 20) == 0)
        return json_sprintf("%" PRIu64 "Mi", bytes >> 20);
    return json_sprintf("%" PRIu64, bytes);
}

static json_t *amounts(uint64_t memory, uint64_t millicpus, uint64_t disk)
{
    return json_pack("{so so so}", "memory", bytes_quantity(memory), "cpu",
                     millicpus % 1000 ? json_sprintf("%" PRIu64 "m", millicpus)
                                      : json_sprintf("%" PRIu64, millicpus / 1000),
                     "ephemeral-storage", bytes_quantity(disk));
}

static json_t *resources(const struct limits_policy *limits)
{
    uint64_t memory = limits->memory ?: (uint64_t)USUAL_MEMORY_MIB << 20;
    uint64_t cpu = limits->cpu ?: USUAL_MILLICPUS;
    uint64_t disk = limits->disk ?: (uint64_t)USUAL_DISK_MIB << 20;
    uint64_t requested = (uint64_t)REQUESTED_MIB << 20;
    return json_pack(
        "{so so}", "limits", amounts(memory, cpu, disk), "requests",
        amounts(MIN(memory, requested), MIN(cpu, REQUESTED_MILLICPUS), MIN(disk, requested)));
}

static json_t *variables(struct arena *arena, const struct workload *workload, bool with_secrets)
{
    const struct environment_policy *environment = &workload->policy->environment;
    struct strings named = {0};
    json_t *list = json_array();
    for (size_t i = environment->set.count; i-- > 0;) { /* the last setting of a name stands */
        const char *entry = environment->set.items[i];
        const char *name = arena_strndup(arena, entry, strcspn(entry, "="));
        if (!strings_have(&named, name))
            json_array_insert_new(
                list, 0,
                json_pack("{ss so}", "name", name, "value", literal(entry + strlen(name) + 1)));
        strings_add(arena, &named, name);
    }
    if (!strings_have(&named, "HOME"))
        json_array_insert_new(list, 0, json_pack("{ss ss}", "name", "HOME", "value", POD_HOME));
    strings_add(arena, &named, "HOME");
    list_each (name, &environment->pass) {
        if (with_secrets && !strings_have(&named, *name))
            json_array_append_new(list, json_pack("{ss s{s{ss ss sb}}}", "name", *name, "valueFrom",
                                                  "secretKeyRef", "name", workload->name, "key",
                                                  *name, "optional", true));
        strings_add(arena, &named, *name);
    }
    return list;
}

static void add_mount(json_t *mounts, const char *name, const char *path)
{
    json_array_append_new(mounts, json_pack("{ss ss}", "name", name, "mountPath", path));
}

/* In read-only mode the volume is the output directory, and the rest lies in the read-only root. */
static const char *writable_workspace(struct arena *arena, const struct policy *policy)
{
    if (policy->workspace.mode != WORKSPACE_READ_ONLY)
        return POD_WORKSPACE;
    const char *output = policy->workspace.output;
    return output ? path_clean(arena, POD_WORKSPACE, path_below(output, policy->root) ?: output)
                  : NULL;
}

/* The gate and the agent differ only in what they run, and in the agent's secrets. */
static json_t *container(struct arena *arena, const struct workload *workload, bool is_gate)
{
    const char *writable = writable_workspace(arena, workload->policy);
    struct strings command = workload->command;
    json_t *mounts = json_array();
    if (writable)
        add_mount(mounts, "workspace", writable);
    add_mount(mounts, "home", POD_HOME);
    add_mount(mounts, "tmp", "/tmp");
    if (is_gate) {
        add_mount(mounts, "probe", PROBE_DIRECTORY);
        command = gate_arguments(arena, workload);
    }
    json_t *argv = literals(&command);
    if (is_gate)
        json_array_insert_new(argv, 0, json_string(PROBE_DIRECTORY "/" PROBE_FILE));
    return json_pack("{ss ss so ss so so s{sb sb s{s[s]}} so}", "name", is_gate ? "gate" : "agent",
                     "image", workload->image, "command", argv, "workingDir", POD_WORKSPACE, "env",
                     variables(arena, workload, !is_gate), "resources",
                     resources(&workload->policy->limits), "securityContext",
                     "allowPrivilegeEscalation", false, "readOnlyRootFilesystem", true,
                     "capabilities", "drop", "ALL", "volumeMounts", mounts);
}

static json_t *labels(const struct workload *workload, const char *component)
{
    return json_pack("{ss ss* ss}", NAME_LABEL, workload->name, "app.kubernetes.io/component",
                     component, "app.kubernetes.io/managed-by", "stockade");
}

static const char *probe_map_name(struct arena *arena, const struct workload *workload)
{
    return arena_printf(arena, "%s-probe", workload->name);
}

static json_t *volumes(struct arena *arena, const struct workload *workload)
{
    return json_pack("[{ss s{}} {ss s{}} {ss s{}} {ss s{ss si}}]", "name", "workspace", "emptyDir",
                     "name", "home", "emptyDir", "name", "tmp", "emptyDir", "name", "probe",
                     "configMap", "name", probe_map_name(arena, workload), "defaultMode", 0555);
}

/* With no agent, the pod is the gate alone. */
static json_t *job_spec(struct arena *arena, const struct workload *workload, bool with_agent)
{
    json_int_t seconds =
        with_agent ? (json_int_t)((workload->policy->limits.time + 999) / 1000) : CHECK_SECONDS;
    json_t *pod = json_pack(
        "{ss ss* so* sb sb s{sb si si si s{ss}} so* s[o] so}", "restartPolicy", "Never",
        "runtimeClassName", workload->runtime_class, "activeDeadlineSeconds",
        seconds ? json_integer(MIN(seconds, INT32_MAX)) : NULL, "automountServiceAccountToken",
        false, "enableServiceLinks", false, "securityContext", "runAsNonRoot", true, "runAsUser",
        POD_USER, "runAsGroup", POD_USER, "fsGroup", POD_USER, "seccompProfile", "type",
        "RuntimeDefault", "initContainers",
        with_agent ? json_pack("[o]", container(arena, workload, true)) : NULL, "containers",
        container(arena, workload, !with_agent), "volumes", volumes(arena, workload));
    return json_pack("{si so* s{s{so} so}}", "backoffLimit", 0, "activeDeadlineSeconds",
                     seconds ? json_integer(seconds) : NULL, "template", "metadata", "labels",
                     labels(workload, with_agent ? "agent" : "check"), "spec", pod);
}

static json_t *object(const struct workload *workload, const char *version, const char *kind,
                      const char *name, const char *field, json_t *content)
{
    return json_pack("{ss ss s{ss ss* so} so}", "apiVersion", version, "kind", kind, "metadata",
                     "name", name, "namespace", workload->namespace, "labels",
                     labels(workload, NULL), field, content);
}

static json_t *probe_map(struct arena *arena, const struct workload *workload)
{
    const char *text = base64_encode(arena, probe_image, probe_image_size());
    return object(workload, "v1", "ConfigMap", probe_map_name(arena, workload), "binaryData",
                  json_pack("{ss}", PROBE_FILE, text));
}

static json_t *network_policy(struct arena *arena, const struct workload *workload)
{
    /* By both labels, or it could cut off another's pods of the same name. */
    json_t *spec = json_pack("{s{so} s[ss]}", "podSelector", "matchLabels", labels(workload, NULL),
                             "policyTypes", "Ingress", "Egress");
    json_auto_t *rules = json_array();
    list_each (host, &workload->policy->network.allow)
        if (host->is_address && network_lists(&workload->policy->network, host))
            json_array_append_new(rules,
                                  json_pack("{s[{s{ss}}] s[{ss si}]}", "to", "ipBlock", "cidr",
                                            arena_printf(arena, "%s/%d", host->host,
                                                         strchr(host->host, ':') ? 128 : 32),
                                            "ports", "protocol", "TCP", "port", host->port));
    if (json_array_size(rules))
        json_object_set(spec, "egress", rules);
    return object(workload, "networking.k8s.io/v1", "NetworkPolicy", workload->name, "spec", spec);
}

static json_t *job(struct arena *arena, const struct workload *workload)
{
    struct strings unenforced = manifests_unenforced(arena, workload);
    json_t *whole = object(workload, "batch/v1", "Job", workload->name, "spec",
                           job_spec(arena, workload, true));
    json_object_set_new(
        json_object_get(whole, "metadata"), "annotations",
        json_pack("{ss* ss}", "stockade/policy-sha256", workload->policy->sha256,
                  "stockade/not-enforced",
                  arena_printf(arena, "%s\n", strings_join(arena, &unenforced, "\n"))));
    return whole;
}

static json_t *cron_job(struct arena *arena, const struct workload *workload)
{
    return object(workload, "batch/v1", "CronJob", arena_printf(arena, "%s-check", workload->name),
                  "spec",
                  json_pack("{ss ss si s{so}}", "schedule", workload->schedule, "concurrencyPolicy",
                            "Forbid", "failedJobsHistoryLimit", 5, "jobTemplate", "spec",
                            job_spec(arena, workload, false)));
}

static int require_utf8(const struct strings *texts, const char *what, struct error *err)
{
    list_each (text, texts) {
        json_auto_t *value = json_string(*text);
        if (!value)
            return fail(err, "%s is not UTF-8, which Kubernetes needs: %.64s", what, *text);
    }
    return 0;
}

int manifests_write(struct arena *arena, const struct workload *workload, struct buffer *out,
                    struct error *err)
{
    /* kubectl makes them in order: the wall before the pod. A pod waits for its ConfigMap. */
    static json_t *(*const makers[])(struct arena *, const struct workload *) = {
        network_policy, job, cron_job, probe_map};
    if (require_utf8(&workload->command, "the agent's command", err) < 0)
        return -1;
    for (size_t i = 0; i < COUNT(makers); i++) {
        json_auto_t *made = makers[i](arena, workload);
        if (!made)
            return fail(err,
                        "cannot make the manifests; look for text in the policy that is not UTF-8");
        if (yaml_write(made, out, err) < 0)
            return -1;
    }
    return 0;
}
