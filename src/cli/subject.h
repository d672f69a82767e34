/* What every report says of the policy that it was made under, for drift and for the map. */
#pragma once

#include "policy/policy.h"

#include <jansson.h>

/* Adds to the document's `subject` what it lacks. */
void subject_complete(json_t *document, const struct policy *policy);
