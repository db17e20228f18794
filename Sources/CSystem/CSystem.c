#include "CSystem.h"

#include <sys/ioctl.h>

extern char **environ;

char **pace_environment(void) { return environ; }

int pace_unread_count(int descriptor) {
    int count = 0;
    ioctl(descriptor, FIONREAD, &count);
    return count;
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
#include <sys/vfs.h>

unsigned pace_file_system_type(const char *path) {
    struct statfs status;
    return statfs(path, &status) == 0 ? (unsigned)status.f_type : 0;
}
#endif
