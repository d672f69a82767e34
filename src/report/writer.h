/* A report for people, as headings, lists and tables. compose.c decides what it says, and a writer
 * how that looks. All text reaches a writer raw, and the writer alone escapes it. */
#pragma once

#include "report/radius.h"

/* A status as a sign that needs no colour. The first six follow `enum status`. */
enum mark {
    MARK_NONE,
    MARK_FAIL,
    MARK_UNKNOWN,
    MARK_ACCEPTED,
    MARK_WARN,
    MARK_PASS,
    MARK_SKIPPED,
    MARK_UNTESTED
};

enum colour {
    COLOUR_NONE,
    COLOUR_BOLD,
    COLOUR_DIM,
    COLOUR_RED,
    COLOUR_GREEN,
    COLOUR_YELLOW,
    COLOUR_CYAN,
    COLOUR_BOLD_RED,
    COLOUR_BOLD_GREEN,
    COLOUR_BOLD_YELLOW,
    COLOUR_BOLD_MAGENTA
};

struct mark_style {
    const char *name; /* a CSS class */
    const char *sign;
    enum colour colour; /* in a terminal */
};

extern const struct mark_style mark_styles[];

struct table_cell {
    const char *text;
    enum mark mark;
    bool code;            /* an id or a command */
    struct strings notes; /* secondary lines beneath it */
};

struct table_row LIST(struct table_cell);

enum table_style {
    TABLE_PLAIN,
    TABLE_FIELDS,    /* names and values */
    TABLE_ENTRIES,   /* status, id and evidence */
    TABLE_MATRIX,    /* one column for each sandbox */
    TABLE_UNWRAPPED, /* in text, one line for each row however long; rows may be short of cells */
};

struct report_table {
    enum table_style style;
    struct strings headings; /* none for fields and findings */
    struct LIST(struct table_row) rows;
    const char *fix;    /* of all its rows, or NULL */
    const char *folded; /* if set, a page shows only these words until they are clicked */
};

struct banner {
    const char *title; /* "Sandbox check" */
    struct table_cell result;
    const char *sentence, *problem;
    struct strings about;
    struct table_row counts;
};

/* A map, with a name if it is one of several. */
struct figure {
    struct radius radius;
    const char *name;
    struct table_cell result;
};

struct figures LIST(struct figure);

/* How text is to look. The other formats have no options. */
struct text_options {
    bool colour, verbose;
};

struct writer {
    struct arena *arena;
    struct buffer *out;
    const struct writer_ops *ops;
    struct text_options options;
};

/* What each format implements. */
/* In an item of `fixes`, what stands between a finding and its fix. */
#define FIX_JOINT ". Fix: "

struct writer_ops {
    void (*begin)(struct writer *writer, const struct banner *banner);
    void (*heading)(struct writer *writer, int level, const char *text);
    void (*paragraph)(struct writer *writer, const char *text);
    void (*list)(struct writer *writer, const struct strings *items);
    void (*fixes)(struct writer *writer, const struct strings *fixes); /* a list, with code in it */
    void (*table)(struct writer *writer, const struct report_table *table);
    void (*maps)(struct writer *writer, const struct figures *figures); /* or NULL */
    void (*end)(struct writer *writer);                                 /* or NULL */
};

extern const struct writer_ops text_writer, markdown_writer, html_writer;

void writer_begin(struct writer *writer, const struct banner *banner);
/* Levels start at 2; the banner is level 1. */
void writer_heading(struct writer *writer, int level, const char *text);
void writer_paragraph(struct writer *writer, const char *text);
void writer_list(struct writer *writer, const struct strings *items);
void writer_table(struct writer *writer, const struct report_table *table);

enum mark mark_of(enum status status, bool untested);
struct table_cell result_cell(const struct report_model *model);
struct table_cell entry_cell(const struct report_entry *entry);
struct table_cell link_cell(const struct radius_link *link);
/* A fix in parts, of which flags, and those that were `in backticks`, are code. */
struct table_row fix_parts(struct arena *arena, const char *fix);

#define table_add(writer, table, ...)                                      \
    table_add_row(writer, table, (const struct table_cell[]){__VA_ARGS__}, \
                  sizeof((const struct table_cell[]){__VA_ARGS__}) / sizeof(struct table_cell))
void table_add_row(struct writer *writer, struct report_table *table,
                   const struct table_cell *cells, size_t count);
/* A table whose headings are separated by "|". */
struct report_table table_with(struct writer *writer, enum table_style style, const char *headings);

/* record.c: any JSON, so that no field goes unshown. */
const char *record_label(struct arena *arena, const char *key);
struct table_cell record_cell(struct writer *writer, const json_t *value);
/* A line for each field of `object` that has something to say and is not among `known`. */
void record_notes(struct writer *writer, const json_t *object, const char *known,
                  struct strings *lines);
void record_write(struct writer *writer, int level, const char *title, const json_t *value);

/* compose.c and compare.c */
void compose_report(struct writer *writer, const struct report_model *model);
void compose_group(struct writer *writer, const struct report_model *model);
void compose_findings(struct writer *writer, const struct report_model *model);
void compose_drift(struct writer *writer, const struct report_model *model);
void compose_blind_spots(struct writer *writer, int level, const struct report_model *model);
/* Every field of the document that has no place of its own. */
void compose_records(struct writer *writer, int level, const struct report_model *model);

/* fleet.c: what many reports have in common. */
void compose_fleet(struct writer *writer, const struct report_models *members);

/* map.c: one drawing, as SVG. */
void map_draw(struct buffer *out, const struct radius *radius, bool compact);
void map_legend(struct buffer *out);
