// The few things in libc that Swift does not show.
#pragma once

#include <fnmatch.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/time.h>

/// `argv`, which the Swift runtime cannot find on Linux without /proc.
char **pace_arguments(void);

/// `environ`, which Swift sees only as mutable shared state, if at all.
char **pace_environment(void);

/// Linux only: the magic number of the file system that holds a file, or 0 if that cannot be told.
unsigned pace_file_system_type(int descriptor);

/// When a file was created, in nanoseconds since 1970, or 0 if its file system does not tell.
/// The arguments are those of fstatat(2), and an empty path stands for the descriptor itself.
long pace_creation_time(int descriptor, const char *path);

/// How far the soft limit on open files can be raised.
long pace_most_descriptors(void);

/// Sets the soft limit on open files.
void pace_limit_descriptors(long count);

/// FIONREAD, whose number is a macro that Swift cannot import everywhere. It is 0 if the call fails.
int pace_unread_count(int descriptor);

/// Limits glibc to files and DNS for hosts and users. A static executable cannot load the other name services.
void pace_use_built_in_name_services(void);

/// select(2) on sets of any size, in words of 32 bits.
int pace_select(int count, unsigned *readable, unsigned *writable, struct timeval *timeout);

/// Whether a key at the terminal has sent a signal. A handler may call it.
bool pace_is_from_terminal(const siginfo_t *info);
