import java.io.FileInputStream;
import java.util.zip.CRC32;

/** Keeps a thread busy in a way that a profiler could get wrong. Usage: Tricky WAY */
public class Tricky {
    static volatile long sink;

    static void spin(long nanos) {
        for (long end = System.nanoTime() + nanos; System.nanoTime() < end; ) {
            sink++;
        }
    }

    static int dive(int depth) {
        if (depth == 0) {
            spin(Long.MAX_VALUE / 2);
        }
        return dive(depth - 1) + 1;
    }

    static void inKernel() throws Exception {
        byte[] buffer = new byte[8192];
        try (FileInputStream in = new FileInputStream("/dev/urandom")) {
            while (true) {
                sink += in.read(buffer);
            }
        }
    }

    static void inStub() {
        byte[] bytes = new byte[1 << 16];
        for (CRC32 sum = new CRC32(); ; ) {
            sum.update(bytes, 0, bytes.length);
        }
    }

    static void shortLived() {
        spin(20_000_000);
    }

    static void startThreads() throws Exception {
        while (true) {
            Thread thread = new Thread(Tricky::shortLived);
            thread.start();
            thread.join();
        }
    }

    static void nap() throws Exception {
        Thread.sleep(30);
    }

    static void workAndNap() throws Exception {
        while (true) {
            spin(10_000_000);
            nap();
        }
    }

    static void loadLibraryLate() throws Exception {
        System.in.read();
        System.loadLibrary("tricky");
        inNative();
    }

    static native void inNative();

    static native void stall();

    static final RuntimeException INVALID = new IllegalArgumentException();

    static int parse(int depth) {
        if (depth == 0) {
            throw INVALID;
        }
        return parse(depth - 1) + 1;
    }

    static void keepThrowing() {
        while (true) {
            try {
                sink += parse(6);
            } catch (IllegalArgumentException expected) {
                sink++;
            }
        }
    }

    /** Prints each pause that it notices, while another thread cannot be stopped. */
    static void besideAStall() {
        System.loadLibrary("tricky");
        new Thread(Tricky::stall).start();
        for (long last = System.nanoTime(), now; ; last = now) {
            now = System.nanoTime();
            if (now - last > 1_000_000_000) {
                System.out.println("PAUSED");
            }
        }
    }

    static void underLambda() {
        Runnable work = () -> spin(Long.MAX_VALUE / 2);
        work.run();
    }

    public static void main(String[] args) throws Exception {
        Thread.currentThread().setName("the busy thread, by its long name");
        System.out.println("READY");
        switch (args[0]) {
            case "deep": dive(3000); break;
            case "kernel": inKernel(); break;
            case "stub": inStub(); break;
            case "threads": startThreads(); break;
            case "nap": workAndNap(); break;
            case "library": loadLibraryLate(); break;
            case "throw": keepThrowing(); break;
            case "stall": besideAStall(); break;
            case "lambda": underLambda(); break;
            case "foreign": System.load(args[1]); inNative(); break;
            default: throw new IllegalArgumentException(args[0]);
        }
    }
}
