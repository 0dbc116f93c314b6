/**
 * Virtual threads that serve two kinds of request in turn. Each kind has a caller and a leaf of its
 * own, and between the two lie deep calls that are in the heap while the leaf runs.
 */
public class Requests {
    static volatile long sink;

    static void mix() {
        long value = sink;
        for (int i = 0; i < 300000; i++)
            value = value * 6364136223846793005L + (value >>> 29) + i;
        sink = value;
    }

    static void firstLeaf() {
        mix();
    }

    static void secondLeaf() {
        mix();
    }

    static void serve(int depth, boolean isFirst) throws InterruptedException {
        if (depth > 0) {
            serve(depth - 1, isFirst);
            return;
        }
        for (int i = 0; i < 2; i++) {
            Thread.sleep(1);
            if (isFirst)
                firstLeaf();
            else
                secondLeaf();
        }
    }

    static void first() throws InterruptedException {
        serve(30, true);
    }

    static void second() throws InterruptedException {
        serve(30, false);
    }

    static void serveForever() {
        try {
            for (;; second())
                first();
        } catch (InterruptedException failure) {
            throw new AssertionError(failure);
        }
    }

    public static void main(String[] args) throws InterruptedException {
        for (int i = 0; i < 3; i++)
            Thread.startVirtualThread(Requests::serveForever);
        System.out.println("READY");
        Thread.sleep(Long.MAX_VALUE);
    }
}
