import java.io.IOException;
import java.lang.reflect.Field;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.concurrent.locks.LockSupport;
import sun.misc.Unsafe;

/** Gets into the kind of trouble that its argument names. */
public final class Trouble {
    static final class Node {
        final long number;
        final String text;

        Node(long number) {
            this.number = number;
            this.text = "node " + number;
        }
    }

    private static final Object[] survivors = new Object[20000];
    private static Unsafe unsafe;
    private static volatile long sink;

    static native void callNull();

    static native void recurseInC();

    static native void countSignals();

    static native int signalCount();

    static native void redefine(Class<?> target, byte[] classFile);

    static long peek(long address, int marker) {
        return unsafe.getLong(address) + marker; // peek
    }

    static long peekTwice(long address, int marker) {
        return peek(address, marker) + marker; // peekTwice
    }

    static void crashInCompiledCode() throws Exception {
        Field field = Unsafe.class.getDeclaredField("theUnsafe");
        field.setAccessible(true);
        unsafe = (Unsafe) field.get(null);
        long address = unsafe.allocateMemory(8);
        for (int i = 0; i < 30000; i++) {
            sink += peekTwice(address, i);
        }
        peekTwice(0x7000000, 4711);
    }

    static int dive(int depth) {
        if (depth == 1) {
            ready();
        }
        return dive(depth - 1) + depth;
    }

    static int overflow(int depth) {
        return overflow(depth + 1) + 1;
    }

    static void overflowForever() {
        for (int round = 0; ; round++) {
            try {
                overflow(0);
            } catch (StackOverflowError expected) {
                if (round == 1) {
                    System.out.println("READY");
                }
            }
        }
    }

    static int length(String text) {
        return text.length();
    }

    /** Faults that the VM raises and handles itself. */
    static void faultOnPurpose() {
        int caught = 0;
        for (int i = 1; i <= 30000; i++) {
            try {
                sink += length(i == 30000 ? null : "x") + 100 / (i - 29999);
            } catch (NullPointerException | ArithmeticException expected) {
                caught++;
            }
        }
        try {
            overflow(0);
        } catch (StackOverflowError expected) {
            caught++;
        }
        System.out.println("caught " + caught);
    }

    static long spin(int count) {
        long sum = 0;
        for (int i = 0; i < count; i++) {
            for (int j = 0; j < count; j++) {
                sum += (sum >> 3) ^ j;
            }
        }
        return sum;
    }

    static void spinWithoutSafepoints() {
        for (int i = 0; i < 20000; i++) {
            sink += spin(20);
        }
        System.out.println("READY");
        sink += spin(Integer.MAX_VALUE);
    }

    static void keep(long number) {
        Node node = new Node(number);
        LockSupport.parkNanos(number % 3 * 3000000);
        sink += node.number + number;
    }

    /** Threads come and go and the collector never rests, while one thread holds a known object. */
    static void churn() throws InterruptedException {
        for (int i = Integer.getInteger("blocked", 0); i > 0; i--) {
            long nanos = i * 5000000L;
            new Thread(() -> {
                while (true) {
                    LockSupport.parkNanos(nanos);
                }
            }).start();
        }
        new Thread(() -> {
            for (long number = 1; ; number++) {
                keep(number);
            }
        }, "keeper").start();
        new Thread(() -> {
            while (true) {
                System.gc();
                LockSupport.parkNanos(2000000);
            }
        }, "collector").start();
        for (int i = 0; ; i++) {
            survivors[i % survivors.length] = new Node(-i);
            if (i % 500 == 0) {
                Thread brief = new Thread(() -> sink++, "brief");
                brief.start();
                brief.join();
            }
            if (i == survivors.length) {
                System.out.println("READY");
            }
        }
    }

    static void replaceRunningMethod(String newClassFile) throws Exception {
        Thread thread = new Thread(() -> Replaced.stay(42), "old");
        thread.start();
        while (thread.getState() != Thread.State.WAITING) {
            Thread.sleep(1);
        }
        redefine(Replaced.class, Files.readAllBytes(Paths.get(newClassFile)));
        new Thread(() -> Replaced.stay(43), "new").start();
        Thread.sleep(200);
        ready();
    }

    /** Answers each line of input with the number of signals so far. */
    static void ready() {
        System.out.println("READY to read");
        try {
            for (int read; (read = System.in.read()) >= 0; ) {
                if (read == '\n') {
                    System.out.println("signals " + signalCount() + ".");
                }
            }
        } catch (IOException unreadable) {
            throw new AssertionError(unreadable);
        }
        System.exit(0);
    }

    public static void main(String[] args) throws Exception {
        System.loadLibrary("trouble");
        countSignals();
        switch (args[0]) {
            case "none": ready(); break;
            case "compiled": crashInCompiledCode(); break;
            case "call-null": callNull(); break;
            case "recurse": recurseInC(); break;
            case "on-purpose": faultOnPurpose(); Linger.beforeExit(); break;
            case "spin": spinWithoutSafepoints(); break;
            case "churn": churn(); break;
            case "redefine": replaceRunningMethod(args[1]); break;
            case "deep": new Thread(null, () -> dive(Integer.parseInt(args[1])), "deep", 1 << 26).start(); break;
            case "overflow": overflowForever(); break;
            default: throw new IllegalArgumentException(args[0]);
        }
    }
}
