#include "assess/kube/isolation.h"

#include "lib/json.h"
#include "lib/text.h"

static bool expression_holds(const json_t *expression, const json_t *labels)
{
    const json_t *value = json_object_get(labels, field_text(expression, "key"));
    if (field_is(expression, "operator", "In"))
        return json_array_has(field_at(expression, "values"), value);
    if (field_is(expression, "operator", "NotIn"))
        return !json_array_has(field_at(expression, "values"), value);
    return field_is(expression, "operator", value ? "Exists" : "DoesNotExist");
}

bool selector_matches(const json_t *selector, const json_t *labels)
{
    const char *key;
    json_t *wanted;
    json_object_foreach (json_object_get(selector, "matchLabels"), key, wanted)
        if (!json_equal(wanted, json_object_get(labels, key)))
            return false;
    field_each (expression, selector, "matchExpressions")
        if (!expression_holds(expression, labels))
            return false;
    return true;
}

struct pod_isolation isolation_of(struct arena *arena, const json_t *policies, const json_t *labels)
{
    struct pod_isolation isolation = {0};
    json_auto_t *egress = json_string("Egress");
    size_t rules = 0;
    for (size_t i = 0; i < json_array_size(policies); i++) {
        const json_t *policy = json_array_get(policies, i);
        if (!selector_matches(field_at(policy, "spec.podSelector"), labels))
            continue;
        strings_add(arena, &isolation.policies,
                    arena_strdup(arena, field_text(policy, "metadata.name")));
        if (json_array_has(field_at(policy, "spec.policyTypes"), egress)) {
            isolation.denies_egress = true;
            rules += json_array_size(field_at(policy, "spec.egress"));
        }
    }
    isolation.denies_egress &= !rules; /* policies add up */
    return isolation;
}
