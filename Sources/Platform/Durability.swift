import Libc

/// What a file needs that has to outlast crashes and rivals.
extension Descriptor {
    /// Says whether the lock was free. It goes when the descriptor does, however the process ends.
    package func tryLock() throws(SystemError) -> Bool {
        try attemptNow { flock(number, LOCK_EX | LOCK_NB) } != nil
    }

    /// Blocks until the lock is free or `patience` has passed, and says whether the lock was taken.
    package func lock(waitingUpTo patience: Duration) throws(SystemError) -> Bool {
        let pause = Duration.milliseconds(5)
        for _ in 0..<Int(patience / pause) {
            if try tryLock() { return true }
            ThisProcess.sleep(for: pause)
        }
        return try tryLock()
    }

    /// Takes the permissions of the file that it is to replace and, where that is allowed, its owners.
    package func imitate(_ status: FileStatus) {
        _ = fchown(number, status.owner, status.group)
        fchmod(number, status.permissions)
    }

    /// Blocks until what has been written is on the disk, if it is bound for one.
    package func synchronize() throws(SystemError) {
        #if !os(Linux)
            // Only this also empties the drive's cache.
            if fcntl(number, F_FULLFSYNC) == 0 { return }
        #endif
        do {
            try attempt { fsync(number) }
        } catch {
            guard [EINVAL, ENOTSUP, EROFS].contains(error.code) else { throw error }
        }
    }

}
