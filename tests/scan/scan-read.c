/* The readers, by the cells that they give. */
#include "../support/unit.h"
#include "lib/file.h"
#include "proto/scan_request.h"
#include "scan/read/read.h"

#include <fcntl.h>
#include <glob.h>
#include <sys/mman.h>

struct collector {
    struct scan_sink sink;
    struct buffer cells; /* "table.column@line=value|" for each that has a column */
    json_t *rows;
    uint64_t row;
};

static void take(struct scan_sink *sink, struct scan_reading *reading,
                 const struct scan_batch *batch)
{
    (void)reading;
    struct collector *collector = (struct collector *)sink;
    for (const struct scan_cell *cell = batch->cells; cell < batch->cells + batch->count; cell++) {
        if (!cell->column)
            continue;
        const char *text = batch->text.start + cell->start;
        size_t length = cell->end - cell->start;
        buffer_printf(&collector->cells, "%s.%s@%ju=%.*s|", cell->column->table->name,
                      cell->column->name, (uintmax_t)cell->line, (int)length, text);
        if (cell->row != collector->row || !json_array_size(collector->rows))
            json_array_append_new(collector->rows, json_object());
        collector->row = cell->row;
        json_object_set_new(json_array_get(collector->rows, json_array_size(collector->rows) - 1),
                            cell->column->name, json_stringn(text, length));
    }
}

static void finish(struct scan_sink *sink, struct scan_reading *reading)
{
    if (reading->unread)
        buffer_puts(&((struct collector *)sink)->cells, "unread");
}

static void collector_free(struct collector *collector)
{
    buffer_free(&collector->cells);
    json_decref(collector->rows);
}

static struct collector collect(const char *name, const char *text)
{
    struct collector collector = {{take, finish}, .rows = json_array()};
    scoped_fd fd = memfd_create("sample", 0);
    assert_int_equal(write_all(fd, text, strlen(text)), 0);
    read_file(&collector.sink, name,
              &(struct file_source){.fd = fd, .regular = true, .size = strlen(text)});
    return collector;
}

static void reads_as(const char *name, const char *text, const char *cells)
{
    SCOPED(collector_free) struct collector collector = collect(name, text);
    assert_string_equal(buffer_text(&collector.cells), cells);
}

/* Public data, which the lab shows at /shared/data where the machine has it. */
TEST(csv_spectrum_reads_as_its_json_says)
{
    scoped_arena arena = {0};
    SCOPED(globfree) glob_t files = {0};
    if (glob("/shared/data/csv-spectrum/csvs/*.csv", 0, NULL, &files) != 0)
        skip();
    assert_true(files.gl_pathc >= 11);
    for (char **path = files.gl_pathv; *path; path++) {
        const char *name = strrchr(*path, '/') + 1;
        scoped_buffer text = {0};
        assert_int_equal(file_read(AT_FDCWD, *path, 1 << 20, &text), 0);
        SCOPED(collector_free) struct collector collector = collect(name, buffer_text(&text));
        json_auto_t *wanted =
            json_load_file(arena_printf(&arena, "/shared/data/csv-spectrum/json/%.*s.json",
                                        (int)strlen(name) - 4, name),
                           0, NULL);
        if (!json_equal(wanted, collector.rows))
            fail_msg("%s reads as %s\n", name, buffer_text(&collector.cells));
    }
}

TEST(a_csv_header_is_found_or_done_without)
{
    reads_as("a.csv", "Report\n\nid;email\n1;a,b\n", ".id@4=1|.email@4=a,b|");
    reads_as("a.csv", "1,a@b.test\n", ".#1@1=1|.#2@1=a@b.test|");
    reads_as("a.csv", ",name\n0,Bo\n", ".#1@2=0|.name@2=Bo|");
    reads_as("a.csv", "surname\nVarga\nStreet\n", ".surname@2=Varga|.surname@3=Street|");
    reads_as("a.csv", "a,b\n1,2\n\nemail,phone\n3,4\n", ".a@2=1|.b@2=2|.email@5=3|.phone@5=4|");
    reads_as("a.csv", "a,b\n\"x\ny\",2\n3,5\" disk\n", ".a@2=x\ny|.b@3=2|.a@4=3|.b@4=5\" disk|");
    reads_as("a.csv", "a,b\n1,\"x\n2,\"y\"\n", ".a@2=1|.b@2=x\n2,y\"|unread");
}

TEST(json_keys_are_columns)
{
    reads_as("a.json",
             "{\"u\": [{\"a\": \"\\u00e9\\ud83d\\ude00\\n\",\n\"b\": [1, null]}], \"c\": true}",
             "u.a@1=é😀\n|u.b@2=1|u.b@2=|.c@2=true|");
    reads_as("a.json", "{a: 'x', /* \n */ b: 2,}", ".a@1=x|.b@2=2|");
    reads_as("a.json", "{\"name\": \"API_TOKEN\", \"value\": \"x\"}",
             ".name@1=API_TOKEN|.API_TOKEN@1=x|");
    reads_as("a.json", "{\"a\": \"x\n}", ".a@1=x|unread");
}

TEST(sql_values_fall_under_their_columns)
{
    reads_as("a.sql",
             "CREATE TABLE IF NOT EXISTS s.t (a numeric(4,2), \"key\" text, PRIMARY KEY (a));\n"
             "insert into s.t values (1.5, 'it''s'), -- it's\n(NULL, 'C:\\');",
             "t.a@2=1.5|t.key@2=it's|t.a@3=|t.key@3=C:\\|");
    reads_as("a.sql", "INSERT [dbo].[t] ([a], [b]) VALUES (N'x', CAST(N'1984-03-07' AS Date))",
             "t.a@1=x|t.b@1=1984-03-07ASDate|");
    reads_as("a.sql", "INSERT INTO t (a, b) VALUES (DATE '1', E'\\''::text);", "t.a@1=1|t.b@1='|");
    reads_as("a.sql", "COPY t (a, b) FROM stdin;\nx\\ty\t\\N\n\\.\nSELECT 1;", "t.a@2=x y|t.b@2=|");
    reads_as("a.sql", "CREATE FUNCTION f() AS $$ it's $$;\nINSERT INTO t VALUES (1);", "t.#1@2=1|");
    reads_as("a.sql", "INSERT INTO t VALUES (1, 'x", "t.#1@1=1|t.#2@1=x|unread");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(csv_spectrum_reads_as_its_json_says),
        cmocka_unit_test(a_csv_header_is_found_or_done_without),
        cmocka_unit_test(json_keys_are_columns),
        cmocka_unit_test(sql_values_fall_under_their_columns),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
