/* What the scanner's fuzz targets share: a whole scan of bytes in memory, under a file name. */
#pragma once

#include "lib/file.h"
#include "scan/read/read.h"
#include "scan/scanner/examine.h"

#include <sys/mman.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static inline void read_bytes(struct scan *scan, const char *name, const void *bytes, size_t size)
{
    scoped_fd fd = memfd_create("input", 0);
    if (write_all(fd, bytes, size) < 0)
        abort();
    struct examiner examiner = examiner_new(scan);
    examiner.key = name;
    examiner.path_length = strlen(name);
    read_file(&examiner.sink, name, &(struct file_source){.fd = fd, .regular = true, .size = size});
    examiner_free(&examiner);
}

/* With `against`, the bytes are their own source, so that the search for survivors runs too. */
static inline void scan_bytes(const char *name, const void *bytes, size_t size, bool against)
{
    static const struct scan_request request = {.limit = 20, .limit_alike = 3, .all = true};
    static struct triggers *triggers;
    struct error err;
    if (!triggers)
        triggers = triggers_compile(&(struct strings){(const char *[]){"own.example"}, 1}, &err);
    SCOPED(results_free) struct results results;
    SCOPED(profiles_free) struct profiles profiles = {.lock = PTHREAD_MUTEX_INITIALIZER};
    results_init(&results, request.limit);
    struct scan scan = {&request, triggers, .enough = 50, .results = &results};
    if (against) {
        scan.masking = masking_new(&request, &results);
        scan.profiles = &profiles;
        scan.learning = true;
        read_bytes(&scan, name, bytes, size);
        scan.learning = false;
        masking_finish_learning(scan.masking, &err);
    }
    read_bytes(&scan, name, bytes, size);
    json_decref(profiles_report(&profiles));
    json_auto_t *findings = json_object();
    results_report(&results, findings);
    masking_free(scan.masking);
}
