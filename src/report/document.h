/* A report as its JSON document, fresh or saved: docs/reference/reports.md gives the shapes. A
 * saved one may come from anyone, so a field that is missing or of the wrong type counts as empty.
 */
#pragma once

#include "lib/json.h"

enum document_kind {
    DOCUMENT_CHECK,
    DOCUMENT_CHECKLIST,
    DOCUMENT_DRILL,
    DOCUMENT_SCAN,
    DOCUMENT_GROUP, /* several reports */
    DOCUMENT_DIFF,
    DOCUMENT_NONE
};

/* Each kind's name, and the field that holds its list. */
extern const char *const document_kind_names[], *const document_lists[];

/* By its shape: the reports of early releases have no `report` field. */
enum document_kind document_kind(const json_t *document);
/* The result is worked out again from the entries. The caller releases `*document`. "-" is standard
 * input. */
int document_load(const char *path, json_t **document, struct error *err);
/* The same, where `path` may also be a directory that --evidence made. */
int document_load_saved(const char *path, json_t **document, struct error *err);
/* How a loaded report's stated result was better than its entries allow; or NULL. */
const char *document_contradiction(struct arena *arena, const json_t *document);
/* 0 for `pass`, 1 for `fail` or for erosion since a baseline, and 3 for any other result. */
int document_exit_status(const json_t *document);

/* Loads saved reports as one group, each named after its file. A group among them adds its members.
 * The result is the worst of theirs. `faults`, if given, says for each path why it is not to be
 * believed, or has NULL. Such a report fails. */
int document_load_group(const struct strings *paths, const char *const *faults, json_t **group,
                        struct error *err);
