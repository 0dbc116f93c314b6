import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.function.LongConsumer;

/** Warms up the methods of the generated class Known, then stops a thread in each. */
final class Probe {
    private static final Semaphore arrived = new Semaphore(0);
    private static List<Object> litter = new ArrayList<>();
    private static volatile boolean armed;
    private static boolean coin;

    static native void callBack();

    static native void suspend(Thread thread);

    // The compiler may not look into these, so it has to keep what is passed to them.
    static void use(long value) {}

    static void use(boolean value) {}

    static void use(double value) {}

    static void use(Object value) {}

    static void hold() {
        if (armed) {
            arrived.release();
            while (true) {
                LockSupport.park();
            }
        }
    }

    static void spin() {
        if (armed) {
            arrived.release();
        }
    }

    static int turns() {
        return armed ? 200000 : 0;
    }

    static boolean holdAt(int turn, int last) {
        if (turn == last) {
            hold();
        }
        return turn == last;
    }

    static boolean toss() {
        return armed || (coin = !coin);
    }

    /** Leaves garbage around each value, so that a collector finds it worth moving. */
    static <T> T apart(T value) {
        for (int i = 0; i < 100; i++) {
            litter.add(new byte[1000]);
        }
        return value;
    }

    static void stopAll(String[] names, Consumer<String> method, LongConsumer setTurns)
            throws Exception {
        System.loadLibrary("probe");
        for (String name : names) {
            for (int i = 0; i < (name.equals("osr") ? 1 : 12000); i++) {
                setTurns.accept(i % 3);
                method.accept(name);
            }
        }
        armed = true;
        setTurns.accept(Long.MAX_VALUE);
        for (String name : names) {
            Thread thread = new Thread(() -> method.accept(name), name);
            thread.start();
            arrived.acquire();
            if (name.startsWith("spin")) {
                Thread.sleep(50);
                suspend(thread);
            }
            while (!name.startsWith("spin") && thread.getState() != Thread.State.WAITING) {
                Thread.sleep(1);
            }
        }
        Class.forName("Circle"); // overrides a method that Known.deoptimized inlined
        litter = null;
        System.gc();
        for (int i = 0; i < 4000; i++) {
            use(new byte[1000]); // writes over the places that the values have left
        }
        System.out.println("READY");
        System.in.read();
        System.exit(0);
    }
}
