import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.LockSupport;

/** Virtual threads under deep stacks: parked, and mounted again with most frames still in the heap. */
public final class Virtual {
    private static final Semaphore arrived = new Semaphore(0);
    private static volatile boolean armed;
    private static Executor pool;

    static void bottom(boolean remount) {
        if (!armed) {
            return;
        }
        arrived.release();
        LockSupport.park();
        if (remount) {
            arrived.release();
            try {
                System.in.read();
            } catch (java.io.IOException closed) {
                System.exit(0);
            }
        }
    }

    static long interpreted(int depth, String label, boolean remount) {
        long big = depth * 10000000000L;
        if (depth == 1) {
            bottom(remount);
            return label.length() + big + depth;
        }
        return compiled(depth - 1, label, remount) + label.length() + big + depth;
    }

    static long compiled(int depth, String label, boolean remount) {
        double half = depth / 2.0;
        return interpreted(depth - 1, label, remount) + label.length() + (long) half + depth;
    }

    static Runnable work(String label, boolean remount) {
        return () -> interpreted(41, new String(label.toCharArray()), remount);
    }

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < 1500; i++) {
            work("warm", false).run();
        }
        armed = true;
        Thread.ofVirtual().name("parked").start(work("parked label", false));
        pool = Executors.newThreadPerTaskExecutor(Thread.ofVirtual().name("pooled").factory());
        pool.execute(work("pooled label", false));
        Thread mounted = Thread.ofVirtual().name("mounted").start(work("mounted label", true));
        arrived.acquire(3);
        Thread.sleep(200);
        if (args[0].equals("collected")) {
            System.gc();
        }
        LockSupport.unpark(mounted);
        arrived.acquire();
        Thread.sleep(200);
        System.out.println("READY");
        Thread.sleep(Long.MAX_VALUE);
    }
}
