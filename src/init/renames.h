/* Lets a folder of the real tree be renamed on a rootless overlay, which answers EXDEV to that. */
#pragma once

/* Makes this process and its children ask before each rename. Returns the listener, or -1. */
int renames_intercept(void);
/* Answers one waiting rename. */
void renames_serve(int listener);
