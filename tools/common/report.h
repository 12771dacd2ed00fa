/* The output of simulate, explain and admit: verdicts one after another, then a summary. */
#pragma once

#include "tools/common/columns.h"
#include "tools/common/shared_options.h"
#include "tools/common/verdict.h"

struct tally {
    size_t admitted, rejected; /* guesses too */
    size_t guessed_admitted, guessed_rejected;
    size_t resizes, guessed_resizes; /* they are not among the admitted */
    size_t misaligned;               /* among the admitted, and for certain */
    size_t unread;                   /* objects that ask for resources, and gave no pod */
};

void tally_add(struct tally *tally, const struct verdict *verdict);
enum exit_status tally_exit_status(const struct tally *tally, bool require_aligned);

/* "3 pods admitted (1 not aligned), 1 rejected." */
void say_tally(struct output *out, const struct tally *tally);

struct report {
    struct output *out;
    enum format format; /* text or JSON */
    struct tally tally;
    struct columns columns;
    bool gap_due;
    uint64_t last_rejection; /* its fingerprint; 0 when another step came since */
    uint64_t last_unknowns;  /* a hash of those that were said last */
    unsigned notes_said;     /* as in a verdict */
    berth_unknowns unread;   /* for report_end to list; borrowed */
};

/* Nothing else may write to `out` until report_end. */
struct report report_begin(struct output *out, enum format format);
void report_add(struct report *report, const struct verdict *verdict);

/* Prints that a pod was removed. JSON output leaves removals out. */
void report_removal(struct report *report, const char *namespace_name, const char *name);

/* For text: prints that a resize which waited has got another verdict. */
void report_late_resize(struct report *report, const berth_decision *decision);
void report_end(struct report *report);
