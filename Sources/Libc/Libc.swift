// One name for the C library of each system. Platform imports it, and Records for memchr.
#if os(Linux)
    @_exported import Glibc
#else
    @_exported import Darwin
#endif
