// The few calls on Linux that Swift's Glibc module does not show.
#pragma once

/// The magic number of the file system that holds `path`, or 0 if that cannot be told.
unsigned pace_file_system_type(const char *path);
