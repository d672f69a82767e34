/* The one opener for files that the host reads or writes by a path that may lie in a project: those
 * that a flag or a policy names, and those found there by name. A clone can ship a link, and an
 * agent can make one, so no link is followed out of the project that holds it, or into its .git.
 * Links elsewhere are the user's own, and are followed.
 *
 * A project is `workspace`, or the current directory if that is NULL; and any git repository, but
 * for one of root's that lies elsewhere. A directory that holds the user's home is none.
 *
 * An error gives only the cause, for the caller to say what the file was for. Its code is EXDEV for
 * a link that is refused. */
#pragma once

#include "lib/buffer.h"

#include <sys/types.h>

/* The innermost project that holds `path`, which is absolute and has no link above its last name;
 * or NULL. */
const char *project_holding(struct arena *arena, const char *workspace, const char *path);

/* For failing early, and for a path that another program will open. A missing file passes. */
int project_file_check(const char *workspace, const char *path, struct error *err);
/* As file_read(), file_create(), file_replace() and make_directories() of lib/file.h. */
int project_file_read(const char *workspace, const char *path, size_t limit, struct buffer *out,
                      struct error *err);
int project_file_create(const char *workspace, const char *path, mode_t mode, const void *bytes,
                        size_t length, struct error *err);
int project_file_replace(const char *workspace, const char *path, mode_t mode,
                         const struct buffer *content, bool durable, struct error *err);
int project_make_directories(const char *workspace, const char *path, mode_t mode,
                             struct error *err);
/* A new file gets its name only once it is whole. One that exists is rewritten where it is: a
 * rename would lose its owner and links, and detach a sandbox's read-only mount of it. */
int project_file_rewrite(const char *workspace, const char *path, const struct buffer *content,
                         struct error *err);
