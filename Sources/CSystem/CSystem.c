#define _DARWIN_UNLIMITED_SELECT
#define _GNU_SOURCE

#include "CSystem.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/select.h>
#include <sys/stat.h>
#include <unistd.h>

static char **arguments;

// Glibc and dyld give constructors the arguments of main.
__attribute__((constructor)) static void keep_arguments(int count, char **values) { arguments = values; }

char **pace_arguments(void) { return arguments; }

extern char **environ;

char **pace_environment(void) { return environ; }

long pace_creation_time(int descriptor, const char *path) {
#ifdef __linux__
    struct statx status;
    if (statx(descriptor, path, AT_EMPTY_PATH, STATX_BTIME, &status) != 0 || !(status.stx_mask & STATX_BTIME)) return 0;
    return status.stx_btime.tv_sec * 1000000000L + status.stx_btime.tv_nsec;
#else
    struct stat status;
    if ((*path ? fstatat(descriptor, path, &status, 0) : fstat(descriptor, &status)) != 0) return 0;
    return status.st_birthtimespec.tv_sec * 1000000000L + status.st_birthtimespec.tv_nsec;
#endif
}

long pace_most_descriptors(void) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return 0;
#ifdef __linux__
    const rlim_t most = INT_MAX;
#else
    const rlim_t most = limit.rlim_cur > OPEN_MAX ? limit.rlim_cur : OPEN_MAX;
#endif
    return (long)(limit.rlim_max < most ? limit.rlim_max : most);
}

void pace_limit_descriptors(long count) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
    limit.rlim_cur = (rlim_t)count;
    setrlimit(RLIMIT_NOFILE, &limit);
}

int pace_unread_count(int descriptor) {
    int count = 0;
    ioctl(descriptor, FIONREAD, &count);
    return count;
}

int pace_select(int count, unsigned *readable, unsigned *writable, struct timeval *timeout) {
    return select(count, (fd_set *)readable, (fd_set *)writable, 0, timeout);
}

bool pace_is_from_terminal(const siginfo_t *info) {
#ifdef __linux__
    return info->si_code == SI_KERNEL;
#else
    // Darwin gives no code of its own, but a key only reaches the job in the foreground.
    pid_t group = getpgrp();
    return info->si_code == 0 && (tcgetpgrp(0) == group || tcgetpgrp(1) == group || tcgetpgrp(2) == group);
#endif
}

#ifdef __GLIBC__
#include <nss.h>
#endif

void pace_use_built_in_name_services(void) {
#ifdef __GLIBC__
    __nss_configure_lookup("hosts", "files dns");
    __nss_configure_lookup("passwd", "files");
#endif
}

#ifdef __linux__
#include <stddef.h>
#include <sys/vfs.h>

// At its start the Swift runtime looks for its crash reporter, and aborts if there is no /proc to say where the
// executable is. The Makefile links the static executable to this answer instead: there is none.
char *__wrap_swift_copyAuxiliaryExecutablePath(const char *name) { return NULL; }

unsigned pace_file_system_type(int descriptor) {
    struct statfs status;
    return fstatfs(descriptor, &status) == 0 ? (unsigned)status.f_type : 0;
}
#endif
