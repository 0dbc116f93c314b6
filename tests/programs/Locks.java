import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;

/** A thread in each state, two deadlocks, and a lock that the compiler can eliminate. */
public final class Locks {
    static final class Fork {}

    static final class Knife {}

    static final class Bell {}

    static final class Private {}

    interface Work {
        void run() throws Exception;
    }

    private static final Semaphore arrived = new Semaphore(0);
    private static final CyclicBarrier monitorsTaken = new CyclicBarrier(2);
    private static final CyclicBarrier locksTaken = new CyclicBarrier(2);
    private static volatile boolean armed;
    private static int sink;

    static void meet(CyclicBarrier barrier) throws Exception {
        if (armed) {
            barrier.await();
            arrived.release();
        }
    }

    static void meetNobody() {
        while (armed) {
            LockSupport.park();
        }
    }

    static void takeBoth(Object first, Object second) throws Exception {
        synchronized (first) {
            meet(monitorsTaken);
            synchronized (second) {
                sink++;
            }
        }
    }

    static void lockPrivately() {
        synchronized (new Private()) {
            meetNobody();
        }
    }

    static void lockBoth(ReentrantLock first, ReentrantLock second) throws Exception {
        first.lock();
        meet(locksTaken);
        second.lock();
    }

    static void waitOn(Object bell) throws InterruptedException {
        synchronized (bell) {
            bell.wait();
        }
    }

    static Thread start(String name, Work work) {
        Thread thread = new Thread(() -> {
            try {
                work.run();
            } catch (Exception failure) {
                throw new AssertionError(failure);
            }
        }, name);
        thread.setDaemon(true);
        thread.start();
        return thread;
    }

    public static void main(String[] args) throws Exception {
        Object fork = new Fork();
        Object knife = new Knife();
        for (int i = 0; i < 20000; i++) {
            takeBoth(fork, knife);
            lockPrivately();
        }
        armed = true;
        ReentrantLock left = new ReentrantLock();
        ReentrantLock right = new ReentrantLock();
        start("fork first", () -> takeBoth(fork, knife));
        start("knife first", () -> takeBoth(knife, fork));
        start("left first", () -> lockBoth(left, right));
        start("right first", () -> lockBoth(right, left));
        arrived.acquire(4);
        start("bystander", () -> takeBoth(fork, knife));
        start("waiter", () -> waitOn(new Bell()));
        start("private", Locks::lockPrivately);
        start("Zo\u00eb \ud83d\ude42 <script>;\n\u001b[2J\u009b\"", () -> Thread.sleep(Long.MAX_VALUE));
        Thread.sleep(300);
        System.out.println("READY");
        System.in.read();
    }
}
