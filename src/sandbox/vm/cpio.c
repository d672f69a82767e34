#include "sandbox/vm/cpio.h"

#include <string.h>

static void align(struct buffer *archive)
{
    buffer_add(archive, "\0\0", -archive->length % 4);
}

/* The fields: inode, mode, uid, gid, links, time, size, four device numbers, name size, sum. */
void cpio_add(struct buffer *archive, const char *name, mode_t mode, const void *bytes,
              size_t length)
{
    buffer_printf(archive, "070701%08x%08x%016x%08x%08x%08zx%032x%08zx%08x", 0, mode, 0, 1, 0,
                  length, 0, strlen(name) + 1, 0);
    buffer_add_field(archive, name);
    align(archive);
    buffer_add(archive, bytes, length);
    align(archive);
}

void cpio_end(struct buffer *archive)
{
    cpio_add(archive, "TRAILER!!!", 0, NULL, 0);
}
