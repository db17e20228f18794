#include "CSystem.h"

#ifdef __linux__
#include <sys/vfs.h>

unsigned pace_file_system_type(const char *path) {
    struct statfs status;
    return statfs(path, &status) == 0 ? (unsigned)status.f_type : 0;
}
#endif
