/* Absolute paths as text, and the places that belong to the user. */
#pragma once

#include "lib/arena.h"

char *path_join(struct arena *arena, const char *directory, const char *name);
char *path_parent(struct arena *arena, const char *path);
const char *path_name(const char *path);
/* True for `directory` itself and all below it. */
bool path_within(const char *path, const char *directory);
bool path_within_any(const char *path, const struct strings *directories);
/* What follows `directory` in `path` without a leading slash, or NULL if it lies elsewhere. */
const char *path_below(const char *path, const char *directory);
/* Makes `path` absolute against `base`, and folds ".", ".." and doubled slashes. */
char *path_clean(struct arena *arena, const char *base, const char *path);
/* Follows links as far as the path exists, and keeps the rest as written. */
char *path_resolve(struct arena *arena, const char *path);
void paths_add_resolved(struct arena *arena, struct strings *list, const struct strings *paths);
/* Where a link points, or NULL. */
char *path_link(struct arena *arena, int dir, const char *path);
bool path_is_directory(const char *path);
/* A regular file, or a link to one. Reading anything else may wait for ever. */
bool path_is_file(const char *path);
/* The names in a directory, in order; none if it cannot be listed. */
struct strings directory_entries(struct arena *arena, const char *directory);
/* The program that a shell would start for `name` with this PATH, or NULL. */
char *path_find_program(struct arena *arena, const char *name, const char *search);

/* The home directory in a user's passwd entry, or NULL. */
char *passwd_home(struct arena *arena, uid_t uid);
/* $HOME, else the passwd entry's, else "/". */
char *user_home(struct arena *arena);
/* $XDG_CONFIG_HOME, else ~/.config. */
const char *config_home(struct arena *arena);
/* $XDG_STATE_HOME/stockade. It is not made here. */
char *state_directory(struct arena *arena);
/* The file in which the distribution lists the CAs that it trusts, or NULL. */
const char *system_ca_bundle(void);
