/* A report on its way from the process that made it, as frames. */
#pragma once

#include "report/report.h"

/* Every check unknown, for a sandbox that could not be tried. */
void report_of_problem(struct report *report, const char *problem);
void report_to_frames(const struct report *report, const char *mark, struct buffer *out);
/* Takes one frame into a report that report_of_problem() began, so that what never arrives stays
 * unknown. Returns true for the last. The report keeps the frame's text. */
bool report_take_frame(struct arena *arena, const struct strings *frame, struct report *report);
