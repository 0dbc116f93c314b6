import java.io.FileInputStream;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.zip.Deflater;

/**
 * Once it has read a line, divides its time between `first` and `second`, and prints the nanoseconds
 * of each. Usage: Shares compute|kernel|pool|tasks|virtual|phases
 */
public class Shares {
    interface Work {
        void run() throws Exception;
    }

    static final long MILLISECOND = 1000000;
    static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();
    static final AtomicLong FIRST = new AtomicLong(), SECOND = new AtomicLong();
    static volatile boolean isWall;
    static volatile long sink;

    static long now() {
        return isWall ? System.nanoTime() : THREADS.getCurrentThreadCpuTime();
    }

    static void first(Work work) throws Exception {
        long start = now();
        work.run();
        FIRST.addAndGet(now() - start);
    }

    static void second(Work work) throws Exception {
        long start = now();
        work.run();
        SECOND.addAndGet(now() - start);
    }

    static void mix(int rounds) {
        long value = sink;
        for (int i = 0; i < rounds; i++)
            value = value * 6364136223846793005L + (value >>> 29) + i;
        sink = value;
    }

    /** The lengths vary, so as not to keep step with the samples. */
    static Work repeat(long nanoseconds, Work work) {
        return () -> {
            long end = now() + nanoseconds / 2 + ThreadLocalRandom.current().nextLong(nanoseconds);
            while (now() < end)
                work.run();
        };
    }

    /** Reading the CPU clock is a system call, so it must be rare beside the work. */
    static Work spin(long nanoseconds) {
        return repeat(nanoseconds, () -> mix(200000));
    }

    static Runnable runnable(Work work) {
        return () -> {
            try {
                work.run();
            } catch (Exception failure) {
                throw new AssertionError(failure);
            }
        };
    }

    static Thread start(Work work) {
        Thread thread = new Thread(runnable(work));
        thread.start();
        return thread;
    }

    static void joinAll(List<Thread> threads) throws Exception {
        for (Thread each : threads)
            each.join();
    }

    static void compute() throws Exception {
        for (int i = 0; i < 100; i++) {
            first(spin(14 * MILLISECOND));
            second(spin(6 * MILLISECOND));
        }
    }

    /** Both are calls out of Java code, but only the first goes on into the kernel. */
    static void kernel() throws Exception {
        ByteBuffer buffer = ByteBuffer.allocateDirect(1 << 20);
        byte[] noise = new byte[1 << 14], packed = new byte[1 << 15];
        new Random(1).nextBytes(noise);
        Deflater deflater = new Deflater();
        try (FileChannel zeros = new FileInputStream("/dev/zero").getChannel()) {
            for (int i = 0; i < 60; i++) {
                first(repeat(30 * MILLISECOND, () -> zeros.read((ByteBuffer) buffer.clear())));
                second(repeat(10 * MILLISECOND, () -> {
                    deflater.reset();
                    deflater.setInput(noise);
                    deflater.finish();
                    deflater.deflate(packed);
                }));
            }
        }
    }

    static void beside(Work work) throws Exception {
        Thread steady = start(() -> {
            for (int i = 0; i < 100; i++)
                second(spin(10 * MILLISECOND));
        });
        work.run();
        steady.join();
    }

    /** No thread of the pool runs for as long as one period at the default rate. */
    static void pool() throws Exception {
        List<Semaphore> turns = new ArrayList<>();
        Semaphore done = new Semaphore(0);
        for (int i = 0; i < 250; i++) {
            Semaphore turn = new Semaphore(0);
            turns.add(turn);
            start(() -> {
                for (;; done.release()) {
                    turn.acquire();
                    first(spin(2 * MILLISECOND));
                }
            });
        }
        beside(() -> {
            for (int i = 0; i < 3 * turns.size(); i++) {
                turns.get(i % turns.size()).release();
                done.acquire();
            }
        });
    }

    static void tasks() throws Exception {
        beside(() -> {
            for (int i = 0; i < 300; i++)
                start(() -> first(spin(5 * MILLISECOND))).join();
        });
    }

    /** Once it has slept, all but its newest frames are in the heap. */
    static void serve(int depth) throws Exception {
        if (depth > 0) {
            serve(depth - 1);
            return;
        }
        for (int i = 0; i < 4; i++) {
            Thread.sleep(1);
            mix(500000);
        }
    }

    /** A virtual thread has no CPU clock, so this counts rounds of equal work. */
    static void virtual() throws Exception {
        isWall = true;
        List<Thread> threads = new ArrayList<>();
        AtomicLong firsts = new AtomicLong(), seconds = new AtomicLong();
        Runnable requests = runnable(() -> {
            for (int i = 0; i < 250; i++) {
                if (ThreadLocalRandom.current().nextInt(10) < 7) {
                    first(() -> serve(30));
                    firsts.incrementAndGet();
                } else {
                    second(() -> serve(30));
                    seconds.incrementAndGet();
                }
            }
        });
        for (int i = 0; i < 3; i++)
            threads.add((Thread) Thread.class.getMethod("startVirtualThread", Runnable.class)
                    .invoke(null, requests));
        joinAll(threads);
        FIRST.set(firsts.get());
        SECOND.set(seconds.get());
    }

    /** More threads than processors work together, and then sleep together. */
    static void phases() throws Exception {
        isWall = true;
        long origin = now(), half = 215 * MILLISECOND;
        List<Thread> threads = new ArrayList<>();
        for (int i = 0; i < 4 * Runtime.getRuntime().availableProcessors(); i++) {
            threads.add(start(() -> {
                for (int round = 0; round < 10; round++) {
                    long rest = origin + (2 * round + 1) * half;
                    first(() -> {
                        while (now() < rest)
                            mix(2000);
                    });
                    second(() -> {
                        while (now() < rest + half)
                            LockSupport.parkNanos(rest + half - now());
                    });
                }
            }));
        }
        joinAll(threads);
    }

    public static void main(String[] args) throws Exception {
        spin(200 * MILLISECOND).run();
        System.out.println("READY to read");
        System.in.read();
        Shares.class.getDeclaredMethod(args[0]).invoke(null);
        System.out.println("TIMES " + FIRST + " " + SECOND + ".");
        Thread.sleep(Long.MAX_VALUE);
    }
}
