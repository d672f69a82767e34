/* Searches a query or a URL-encoded form, of any size, for a parameter from which Rails, Laravel
 * and others take the request's method. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct form {
    char name[48]; /* the start of the latest one, as sent */
    size_t length;
    bool in_value, overrides;
};

void form_add(struct form *form, const char *bytes, size_t length);
/* Once all has been added. */
bool form_overrides_method(struct form *form);
