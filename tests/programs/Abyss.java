import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;

/** Parks THREADS threads under DEPTH frames of one method each. Usage: Abyss THREADS DEPTH */
public final class Abyss {
    private static volatile CountDownLatch arrived;

    static void descend(int depth) {
        if (depth > 1) {
            descend(depth - 1);
        } else {
            arrive();
        }
    }

    static void arrive() {
        if (arrived != null) {
            arrived.countDown();
            while (true) {
                LockSupport.park();
            }
        }
    }

    public static void main(String[] arguments) throws Exception {
        for (int i = 0; i < 1000; i++) {
            descend(100);
        }
        int threads = Integer.parseInt(arguments[0]);
        int depth = Integer.parseInt(arguments[1]);
        arrived = new CountDownLatch(threads);
        for (int i = 0; i < threads; i++) {
            new Thread(null, () -> descend(depth), "abyss", 32 << 20).start();
        }
        arrived.await();
        System.out.println("READY");
    }
}
