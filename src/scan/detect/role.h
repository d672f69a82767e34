/* What a column, key or variable holds, going by its name. */
#pragma once

#include "scan/detect/unicode.h"

enum role {
    ROLE_NONE,
    ROLE_NUMBER, /* identifiers, versions and amounts, which only look like personal numbers */

    ROLE_MAP_KEY, /* just "key" */
    ROLE_KEY,     /* a key of some sort, perhaps no secret one */
    ROLE_SECRET,
    ROLE_NEAR_PASSWORD, /* perhaps a password, perhaps something about one */
    ROLE_PASSWORD,

    ROLE_ANY_NAME, /* of a person only if the table is about people */
    ROLE_NAME,
    ROLE_ADDRESS,
    ROLE_BIRTH_DATE,
    ROLE_EMAIL,
    ROLE_PHONE,
    ROLE_SSN,
    ROLE_CARD,
    ROLE_IBAN,
    ROLE_IP,
    ROLE_COUNT,
};

static inline bool role_is_secret(enum role role)
{
    return role >= ROLE_MAP_KEY && role <= ROLE_PASSWORD;
}

/* The same for `dateOfBirth`, `DATE_OF_BIRTH` and "Date of birth (ISO)". */
enum role role_of(struct slice name);
/* Whether a table, file or JSON key is named for people: customers, users.csv, patient. */
bool names_people(struct slice name);
