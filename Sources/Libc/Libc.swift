// One name for the C library of each system. Only Platform imports it.
#if os(Linux)
    @_exported import Glibc
#else
    @_exported import Darwin
#endif
