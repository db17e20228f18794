import Libc
import Units

/// Locking and synchronizing, for a file that must survive crashes and that other processes may try to use.
extension Descriptor {
    /// Takes a lock if it is free, and returns whether it was. The lock is released when the descriptor is closed,
    /// however the process ends.
    package func tryLock(isShared: Bool = false) throws(SystemError) -> Bool {
        try attemptNow { flock(number, (isShared ? LOCK_SH : LOCK_EX) | LOCK_NB) } != nil
    }

    /// Releases the lock, also for the processes that have inherited the descriptor.
    package func unlock() {
        flock(number, LOCK_UN)
    }

    /// Blocks until the lock is free or `patience` has passed, and says whether the lock was taken.
    package func lock(waitingUpTo patience: Time) throws(SystemError) -> Bool {
        let pause = Time.milliseconds(5)
        for _ in 0..<Int(patience / pause) {
            if try tryLock() { return true }
            ThisProcess.sleep(for: pause)
        }
        return try tryLock()
    }

    /// Gives this file the permissions in `status` and, where that is allowed, the owner and group too. A file that is
    /// to replace another needs those of the old file.
    package func imitate(_ status: FileStatus) {
        _ = fchown(number, status.owner, status.group)
        fchmod(number, status.permissions)
    }

    /// Sets the time of the last write, in nanoseconds since 1970, where that is allowed.
    package func setModified(to time: Int) {
        let moment = timespec(tv_sec: time / 1_000_000_000, tv_nsec: time % 1_000_000_000)
        futimens(number, [moment, moment])
    }

    /// Takes all permissions away from the group and from others, and returns whether they now have none.
    package func restrictToOwner() -> Bool {
        guard let permissions = try? status.permissions else { return false }
        return permissions & 0o077 == 0 || fchmod(number, permissions & ~0o077) == 0
    }

    /// Blocks until everything written is on the disk. It is not an error if the file cannot be synchronized, as a pipe
    /// cannot.
    package func synchronize() throws(SystemError) {
        #if !os(Linux)
            // On Darwin, `fsync` does not flush the drive's own cache, but F_FULLFSYNC does.
            if fcntl(number, F_FULLFSYNC) == 0 { return }
        #endif
        do {
            try attempt { fsync(number) }
        } catch {
            // For a regular file, EROFS means that its file system has given up after an error.
            let isNoFile = error.code == EROFS && (try? status.kind) != .regular
            guard isNoFile || [EINVAL, ENOTSUP].contains(error.code) else { throw error }
        }
    }

    /// Throws the error that closing a regular file would bring, and leaves the file open. NFS and disk quotas report a
    /// failed write only when a descriptor of the file is closed.
    package func checkClosing() throws(SystemError) {
        guard (try? status.kind) == .regular, let twin = try? attempt({ fcntl(number, F_DUPFD_CLOEXEC, 0) }) else {
            return
        }
        if close(twin) != 0, errno != EINTR { throw SystemError(errno) }
    }

    /// Writes at `offset`, also in a file that is open for appending.
    package func overwrite(_ bytes: [UInt8], at offset: Int) throws(SystemError) {
        let flags = fcntl(number, F_GETFL)
        try attempt { fcntl(number, F_SETFL, flags & ~O_APPEND) }
        defer { _ = fcntl(number, F_SETFL, flags) }
        var done = 0
        while done < bytes.count {
            done += try attempt {
                bytes[done...].withUnsafeBytes { pwrite(number, $0.baseAddress, $0.count, off_t(offset + done)) }
            }
        }
    }
}
