"""Moves the date for a whole tree of processes. libfaketime breaks `time.sleep` on Python 3.11."""

import subprocess

SOURCE = """
#define _GNU_SOURCE
#include <fcntl.h>
#include <sys/select.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>
int clock_gettime(clockid_t clock, struct timespec *now) {
    int status = syscall(SYS_clock_gettime, clock, now);
    if (clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE) now->tv_sec += DAYS * 86400L;
    return status;
}
int gettimeofday(struct timeval *given, void *zone) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    if (given) *given = (struct timeval){now.tv_sec, now.tv_nsec / 1000};
    return 0;
}
int lstat64(const char *path, struct stat64 *found) {  /* A stage dates a write by this time. */
    int status = syscall(SYS_newfstatat, AT_FDCWD, path, found, AT_SYMLINK_NOFOLLOW);
    if (!status) found->st_ctim.tv_sec += DAYS * 86400L;
    return status;
}
time_t time(time_t *given) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return given ? (*given = now.tv_sec) : now.tv_sec;
}
"""


def days_later(days, folder):
    """The variables for such processes. It needs Linux and a C compiler."""
    library = folder / "moved_clock.so"
    command = ["cc", "-shared", "-fPIC", f"-DDAYS={days}", "-x", "c", "-o", library, "-"]
    subprocess.run(command, input=SOURCE, text=True, check=True)
    # A host that lives a year from now would take every other project's stage for unused, and remove it.
    return {"LD_PRELOAD": str(library), "XDG_CACHE_HOME": str(folder / "cache")}
