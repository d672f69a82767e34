/* What `run` calls, and the walls around the scanner. */
#include "../support/unit.h"
#include "lib/file.h"
#include "lib/path.h"
#include "lib/text.h"
#include "scan/launch.h"
#include "scan/scanner/confine.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>

#define PLACE "/home/dev/place"

static void put(const char *path, const char *text)
{
    scoped_arena arena = {0};
    assert_int_equal(make_directories(path_parent(&arena, path), 0700), 0);
    assert_int_equal(file_create(AT_FDCWD, path, 0600, text, strlen(text)), 0);
}

static void scan_gives(const char *settings, const char *left_out, int status, const char *words)
{
    scoped_arena arena = {0};
    scoped_buffer yaml = {0};
    scoped_buffer text = {0};
    struct error err = {0};
    struct policy policy = {.root = PLACE "/project"};
    buffer_printf(&yaml, "{version: 1, scan: {before_run: true}, %s}", settings);
    assert_int_equal(policy_parse(&arena, "policy", &yaml, &policy, &err), 0);
    assert_true(policy.scan.before_run);
    struct strings leave_out = strings_split(&arena, left_out, " ");
    assert_int_equal(
        scan_before_run(&arena, &policy, &(struct strings){0}, &leave_out, &text, &err), status);
    if (!strstr(buffer_text(&text), words))
        fail_msg("no \"%s\" in: %s%s\n", words, buffer_text(&text), err.text);
}

TEST(run_scans_what_the_agent_will_see)
{
    const char *hidden = "filesystem: {hide: [keys]}";
    const char *env = PLACE "/project/.env";
    put(env, "HOST=10.1.2.3\n");
    put(PLACE "/project/keys/a", "10.1.2.4\n");
    put(PLACE "/notes/a", "10.1.2.5\n");
    assert_int_equal(symlink("../notes/a", PLACE "/project/link"), 0);
    scan_gives(hidden, env, SCAN_CLEAN, "hidden from the agent");
    scan_gives(hidden, "", SCAN_FOUND, ".env:1");
    scan_gives("", env, SCAN_FOUND, "keys/a:1");
    scan_gives("filesystem: {hide: [keys], read: [../notes, ../gone]}", env, SCAN_FOUND,
               "notes/a:1");
    put(PLACE "/project/paper.pdf", "%PDF-1.7");
    scan_gives(hidden, env, SCAN_UNREAD, "a PDF");
}

/* A bit for each thing that a child could do. */
static int abilities(bool confined)
{
    pid_t child = fork();
    if (child == 0) {
        struct error err;
        struct strings readable = {(const char *[]){PLACE "/given"}, 1};
        pid_t parent = getppid();
        if (confined && (confine_files(&readable, &err) < 0 || confine_calls(&err) < 0))
            _exit(255);
        pid_t grandchild = fork();
        if (grandchild == 0)
            _exit(0);
        _exit((open(PLACE "/given/a", O_RDONLY) >= 0) | (open(PLACE "/other", O_RDONLY) >= 0) << 1 |
              (open(PLACE "/given/a", O_WRONLY) >= 0) << 2 |
              (chmod(PLACE "/given/a", 0600) == 0) << 3 |
              (socket(AF_INET, SOCK_DGRAM, 0) >= 0) << 4 | (kill(parent, 0) == 0) << 5 |
              (grandchild > 0) << 6);
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

TEST(a_confined_scanner_can_only_read_what_it_was_given)
{
    put(PLACE "/given/a", "");
    put(PLACE "/other", "");
    assert_int_equal(abilities(false), 127);
    assert_int_equal(abilities(true), 1);
}

/* The scanner is looked for beside the running program, so this one moves next to a copy of it. */
static void move_beside_scanner(void)
{
    scoped_arena arena = {0};
    scoped_buffer self = {0};
    const char *tests = path_parent(&arena, path_link(&arena, AT_FDCWD, "/proc/self/exe"));
    if (text_equal(tests, PLACE))
        return;
    if (mkdir(PLACE, 0700) == 0 && file_read(AT_FDCWD, "/proc/self/exe", 1 << 30, &self) == 0 &&
        file_create(AT_FDCWD, PLACE "/test", 0700, self.data, self.length) == 0 &&
        symlink(path_join(&arena, tests, "../stockade-scan"), PLACE "/stockade-scan") == 0)
        execl(PLACE "/test", "test", NULL);
    perror("this test runs only in a lab; use tests/run");
    exit(1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(run_scans_what_the_agent_will_see),
        cmocka_unit_test(a_confined_scanner_can_only_read_what_it_was_given),
    };
    move_beside_scanner();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
