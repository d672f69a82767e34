/* Opens an SQLite database from a descriptor: read-only, with no locks, journals or other files. */
#pragma once

#include "scan/read/archive.h"

#include <sqlite3.h>

/* Returns SQLite's status. `*database` must be closed either way, and before `file` is. */
int database_open(const struct seekable *file, sqlite3 **database);
