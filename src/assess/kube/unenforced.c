#include "assess/kube/manifests.h"
#include "lib/text.h"
#include "policy/document.h"

struct unenforced {
    struct arena *arena;
    const struct policy *policy;
    struct grants grants;
    struct strings considered; /* the keys that note_key() has been asked about */
    struct strings lines;
};

/* Sections whose keys are looked into one by one, and those that are no rules for a run. */
#define BY_KEY "isolation nesting workspace filesystem environment network limits require"
#define NO_RULES "version scope accept scan record worksheet checklist"
/* The keys among the first that the objects carry, or that the workspace's line covers. */
#define CARRIED                                                                                   \
    "workspace.mode workspace.output environment.pass environment.set limits.time limits.memory " \
    "limits.cpu"
#define NO_EQUIVALENT "Kubernetes has nothing like it"

static const struct {
    const char *key, *why;
} sections[] = {
    {"tier", "its rules for a run are enforced by `stockade run`, which the pod does not use"},
    {"mcp", "no server is started, and there is no MCP firewall"},
    {"tools", "no request, call or command is matched, refused or held"},
    {"approval", "nothing is held for approval"},
    {"rate", "actions are not counted"},
    {"read_rate", "downloads are not counted"},
    {"models", "calls are not metered"},
    {"budget", "tokens and cost are not capped; set a cap with the model's provider"},
};

static void note(struct unenforced *listing, bool applies, const char *key, const char *why)
{
    if (applies)
        strings_add_new(
            listing->arena, &listing->lines,
            text_safe(listing->arena, arena_printf(listing->arena, "%s: %s", key, why)));
}

static void note_each(struct unenforced *listing, const char *key, const struct strings *values,
                      const char *why)
{
    note(listing, values->count,
         arena_printf(listing->arena, "%s (%s)", key, strings_join(listing->arena, values, ", ")),
         why);
}

/* From the file's own keys, so that one added to the policy later is listed until it is taken up.
 */
static void note_sections(struct unenforced *listing, const struct policy_text *text)
{
    scoped_buffer content = {0};
    struct node root = {0};
    struct error err;
    buffer_add(&content, text->bytes, text->length);
    yaml_read(listing->arena, "", &content, &root, &err);
    list_each (child, &root.children) {
        const char *why = NO_EQUIVALENT;
        for (size_t i = 0; i < COUNT(sections); i++)
            if (text_equal(sections[i].key, child->key->text))
                why = sections[i].why;
        note(listing, !text_among(child->key->text, BY_KEY " credentials " NO_RULES),
             child->key->text, why);
    }
}

enum values_shown { SHOW_KEY, SHOW_ALL, SHOW_HOST_NAMES };

/* Notes the key if it gives the agent any grant or restriction of those to be shown. */
static void note_key(struct unenforced *listing, const char *key, enum values_shown shown,
                     const char *why)
{
    struct strings values = {0};
    strings_add(listing->arena, &listing->considered, key);
    list_each (grant, &listing->grants)
        if (text_equal(grant->source.key, key) &&
            !(shown == SHOW_HOST_NAMES && grant->host->is_address))
            strings_add(listing->arena, &values, grant->subject);
    if (shown == SHOW_KEY)
        note(listing, values.count, key, why);
    else
        note_each(listing, key, &values, why);
}

static void note_network(struct unenforced *listing)
{
    note_key(listing, "network.allow", SHOW_HOST_NAMES,
             "a NetworkPolicy knows addresses, not names, so these stay closed, as does DNS; allow "
             "the address of a proxy that enforces the list");
    note_key(listing, "network.unlisted", SHOW_KEY,
             "a NetworkPolicy can neither ask nor tell a read from a write, so other hosts stay "
             "closed");
    strings_add(listing->arena, &listing->considered, "network.deny");
    note_key(listing, "network.internal", SHOW_KEY, "no name is resolved");
    const struct network_policy *network = &listing->policy->network;
    strings_add(listing->arena, &listing->considered, "network.writes");
    note(listing, network->writes.given, "network.writes",
         "there is no gateway, so whatever can be reached is written with no approval");
    note_key(listing, "network.tunnel", SHOW_KEY, "no traffic is read at all");
    note_key(listing, "network.publish", SHOW_KEY,
             "no port is opened to the cluster; use `kubectl port-forward`");
    note_key(listing, "network.ca", SHOW_KEY, "put the certificates in the image");
    note_key(
        listing, "network.proxy", SHOW_KEY,
        "there is no gateway to chain; name the proxy under environment.set and network.allow");
    note_key(listing, "scope.targets", SHOW_HOST_NAMES, "the gate tries addresses only");
    note_key(listing, "scope.kube_api", SHOW_HOST_NAMES, "the gate tries addresses only");
    note(listing, !gate_tries_network(listing->arena, listing->policy), "scope.targets",
         "it has no forbidden address, so the gate cannot see whether the cluster enforces the "
         "NetworkPolicy; add one of yours");
    struct strings keys = {0};
    list_each (grant, &listing->grants)
        if (grant->destination && !grant->source.server)
            strings_add_new(listing->arena, &keys, grant->subject);
    note_each(listing, "credentials", &keys,
              "there is no broker, so the pod gets neither these keys nor placeholders");
}

static void note_files(struct unenforced *listing)
{
    note(listing, true, "workspace",
         POD_WORKSPACE " starts empty and ends with the pod; nothing is staged for review");
    note_key(listing, "filesystem.read", SHOW_ALL, "this machine's directories are not mounted");
    note_key(listing, "filesystem.write", SHOW_ALL, "this machine's directories are not mounted");
    note_key(listing, "filesystem.hide", SHOW_ALL, "keep these out of the image");
    note_key(listing, "filesystem.keep", SHOW_ALL, "nothing lasts between runs");
}

/* A key that is added to one of these sections later is listed until the export takes it up. */
static void note_other_keys(struct unenforced *listing)
{
    list_each (grant, &listing->grants) {
        const char *key = grant->source.key;
        const char *section = arena_strndup(listing->arena, key, strcspn(key, "."));
        if (text_among(section, BY_KEY) && !text_among(key, CARRIED) &&
            !strings_have(&listing->considered, key))
            note(listing, true, key, NO_EQUIVALENT);
    }
}

struct strings manifests_unenforced(struct arena *arena, const struct workload *workload)
{
    const struct policy *policy = workload->policy;
    struct unenforced listing = {
        .arena = arena, .policy = policy, .grants = policy_grants(arena, policy)};
    note_key(
        &listing, "isolation", SHOW_KEY,
        workload->runtime_class
            ? "it is whatever the RuntimeClass gives; `stockade check --kubernetes` shows what "
              "that is"
            : "the pod shares the node's kernel; name a microVM's class with --runtime-class");
    note_key(&listing, "nesting", SHOW_KEY, "the runtime's seccomp profile may refuse namespaces");
    note_files(&listing);
    note_network(&listing);
    note_key(&listing, "limits.processes", SHOW_KEY,
             "a pod cannot set it; set podPidsLimit for the node's kubelet");
    note_key(&listing, "limits.disk", SHOW_KEY,
             "a pod that exceeds it is evicted, within seconds; no write is refused");
    note_key(&listing, "require", SHOW_ALL,
             "the gate holds the pod to those that need no witness, and names the others");
    note_other_keys(&listing);
    list_each (text, &policy->texts)
        note_sections(&listing, text);
    note(&listing, true, "the audit log", "there is none; only the pod's own output is kept");
    return listing.lines;
}
