"""Moves the date for a whole tree of processes. libfaketime breaks `time.sleep` on Python 3.11."""

import subprocess

SOURCE = """
#define _GNU_SOURCE
#include <sys/select.h>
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
    return {"LD_PRELOAD": str(library)}
