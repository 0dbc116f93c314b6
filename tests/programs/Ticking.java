import java.util.concurrent.locks.LockSupport;

/** Crowd, beside a thread named "ticker" that says whenever it has been held up for a millisecond. */
public final class Ticking {
    static volatile long sink;

    static void work(long seed) {
        for (int i = 0; i < 50; i++) {
            sink = seed = Long.MAX_VALUE / (seed | 1) + i;
        }
    }

    static void tick() {
        for (long last = System.nanoTime(); ; ) {
            work(last);
            LockSupport.parkNanos(100000);
            long gap = System.nanoTime() - last;
            if (gap > 1000000) {
                System.out.println("GAP " + gap);
            }
            last = System.nanoTime();
        }
    }

    public static void main(String[] args) throws Exception {
        Thread ticker = new Thread(Ticking::tick, "ticker");
        ticker.setDaemon(true);
        ticker.start();
        Crowd.main(args);
    }
}
