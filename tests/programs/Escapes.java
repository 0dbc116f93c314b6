import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.LockSupport;

/** Stops a thread in each of the states that Graal describes in its own way. Usage: Escapes SEED */
public final class Escapes {
    static final class Node {
        int number;
        double weight;
        Node next;
    }

    private static final Object GATE = new Object();
    private static final Semaphore arrived = new Semaphore(0);
    private static volatile boolean armed;
    static long sink;
    static int seed;
    static String word;

    static void hold() {
        if (armed) {
            arrived.release();
            while (true) {
                LockSupport.park();
            }
        }
    }

    static void cycle(int seed) {
        Node first = new Node();
        Node second = new Node();
        first.number = seed + 1;
        first.weight = seed / 4.0;
        first.next = second;
        second.number = seed + 2;
        second.next = first;
        hold();
        sink = first.number + first.next.number + second.next.number + (long) first.weight;
    }

    static void boxes(int seed) {
        Integer small = seed + 1000;
        Long large = seed * 1000003L;
        hold();
        sink = small + large;
    }

    static void monitor(int seed) {
        Node lock = new Node();
        lock.number = seed + 3;
        synchronized (lock) {
            hold();
            sink = lock.number;
        }
    }

    /** From release 17 the VM adds a field to String, which Graal lists and C2 does not. */
    static void copy(String word) {
        String text = new String(word);
        hold();
        sink = text.length();
    }

    static void inlined(int seed) {
        long outer = seed * 7L;
        nested(seed + 5, word);
        sink = outer;
    }

    static void nested(int inner, String text) {
        Escapes.hold(); // nested
        sink = inner + text.length();
    }

    /** Code from jaotc is thrown away when a class that it names turns out to have changed. */
    static void stale(int seed) {
        long kept = seed * 9L;
        hold();
        sink = kept == 1 ? new Late().hashCode() : kept;
    }

    /** The only call is the one to the stub that waits for the monitor. */
    static void blocked(Object gate) {
        int a = seed + 11;
        int b = seed * 3;
        long c = seed * 100000007L;
        double d = seed / 8.0;
        String e = word;
        synchronized (gate) {
            sink = a + b + c + (long) d + e.length();
        }
    }

    static void run(String name) {
        switch (name) {
            case "cycle": cycle(seed); break;
            case "boxes": boxes(seed); break;
            case "monitor": monitor(seed); break;
            case "copy": copy(word); break;
            case "inlined": inlined(seed); break;
            case "stale": stale(seed); break;
            default: blocked(GATE);
        }
    }

    private static void start(String name, Thread.State state) throws InterruptedException {
        Thread thread = new Thread(() -> run(name), name);
        thread.start();
        if (state == Thread.State.WAITING) {
            arrived.acquire();
        }
        while (thread.getState() != state) {
            Thread.sleep(1);
        }
    }

    public static void main(String[] args) throws Exception {
        seed = Integer.parseInt(args[0]);
        word = "word".concat(args[0]);
        String[] names = {"cycle", "boxes", "monitor", "copy", "inlined", "stale"};
        for (int i = 0; i < 12000; i++) {
            for (String name : names) {
                run(name);
            }
            run("blocked");
        }
        armed = true;
        for (String name : names) {
            start(name, Thread.State.WAITING);
        }
        synchronized (GATE) {
            start("blocked", Thread.State.BLOCKED);
            Class.forName("Late");
            System.gc();
            System.out.println("READY");
            System.in.read();
            System.exit(0);
        }
    }
}

final class Late {}
