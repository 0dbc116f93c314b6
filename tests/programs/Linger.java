/** GDB 13 resumes threads one by one, and fails if the program exits before the last. */
final class Linger {
    static void beforeExit() {
        java.util.concurrent.locks.LockSupport.parkNanos(400_000_000);
    }
}
