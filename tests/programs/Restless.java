import java.util.concurrent.locks.LockSupport;

/**
 * Threads that sleep for good, beside threads that wake every few milliseconds while objects move.
 *
 * <p>A "turner" sleeps under DEPTH frames of `left` or of `right`, never a mix, at the same stack
 * pointer. The "passers" take turns with one monitor, and sleep while they hold it. "keeper" holds
 * another for good, and each "queuer" waits for that one.
 */
public final class Restless {
    private static final int DEPTH = 300;
    private static final class Baton {}
    private static final class Gate {}

    static volatile Object garbage;

    static void nap(int round) {
        long millis = 1 + round * 7L % 40;
        try {
            if (round % 3 == 0) {
                Thread.sleep(millis);
            } else if (round % 3 == 1) {
                LockSupport.parkNanos(millis * 1000000);
            } else {
                Thread self = Thread.currentThread();
                synchronized (self) {
                    self.wait(millis);
                }
            }
        } catch (InterruptedException impossible) {
            throw new AssertionError(impossible);
        }
    }

    static void left(int depth, int round) {
        if (depth > 1) left(depth - 1, round);
        else nap(round);
    }

    static void right(int depth, int round) {
        if (depth > 1) right(depth - 1, round);
        else nap(round);
    }

    static void turn(int first) {
        for (int round = first; ; round++) {
            left(DEPTH, round);
            right(DEPTH, round);
        }
    }

    static void pass(Baton baton) {
        for (int round = 1; ; round += 3) {
            synchronized (baton) {
                nap(round);
            }
            nap(round);
        }
    }

    static void keep(Object lock) {
        synchronized (lock) {
            while (true) LockSupport.park();
        }
    }

    static Thread start(String name, Runnable work, Thread.State until) {
        Thread thread = new Thread(work, name);
        thread.setDaemon(true);
        thread.start();
        while (until != null && thread.getState() != until) Thread.yield();
        return thread;
    }

    public static void main(String[] args) {
        Baton baton = new Baton();
        Gate gate = new Gate();
        start("keeper", () -> keep(gate), Thread.State.WAITING);
        for (int i = 0; i < 50; i++) {
            start("blocked-" + i, () -> { while (true) LockSupport.park(); }, Thread.State.WAITING);
            start("queuer-" + i, () -> keep(gate), Thread.State.BLOCKED);
        }
        for (int i = 0; i < 4 && args.length > 0; i++) {
            int first = i;
            start("turner-" + i, () -> turn(first), null);
            start("passer-" + i, () -> pass(baton), null);
        }
        System.out.println("READY");
        for (int round = 0; ; round++) {
            LockSupport.parkNanos(args.length > 0 ? 5000000 : Long.MAX_VALUE);
            for (int i = 0; i < 100; i++) garbage = new byte[10000];
        }
    }
}
