#include "report/report.h"

const char *const observed_names[] = {NULL, "open", "blocked", "absent", "unknown"};
const char *const status_names[] = {"fail", "unknown", "accepted", "warn", "pass", "skipped"};
const char *const basis_names[] = {"witnessed", "self-reported", "configuration"};
const char *const result_names[] = {"pass", "fail", "unknown"};

int report_exit_status(const struct report *report)
{
    return report->result == RESULT_PASS ? 0 : report->result == RESULT_FAIL ? 1 : 3;
}
