import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;

/** Threads that hold what others wait for. Usage: Hangs holders|queued|running|collecting */
public class Hangs {
    static class Table {}

    static class Draft {}

    static class Spare {}

    static class Door {}

    static final Table table = new Table();
    static final Door door = new Door();
    static final Lock latch = new ReentrantLock();
    static final CountDownLatch ring = new CountDownLatch(3);
    static volatile boolean isArmed;
    static volatile long sink;
    static volatile Object kept;

    /** Its initializer needs a monitor, whose holder needs a lock, whose holder needs this class. */
    static class Registry {
        static int size;

        static {
            meet();
            synchronized (door) {
                size = 1;
            }
        }
    }

    static void meet() {
        ring.countDown();
        while (ring.getCount() > 0)
            Thread.yield();
    }

    static Thread start(String name, Locks.Work work) throws Exception {
        Thread thread = Locks.start(name, work);
        Thread.sleep(40);
        return thread;
    }

    static Thread hold(String name, Lock lock) throws Exception {
        Thread thread = start(name, () -> {
            lock.lock();
            Thread.sleep(Long.MAX_VALUE);
        });
        while (thread.getState() != Thread.State.TIMED_WAITING)
            Thread.sleep(5);
        return thread;
    }

    static void holders() throws Exception {
        Lock plain = new ReentrantLock(), abandoned = new ReentrantLock();
        ReentrantReadWriteLock written = new ReentrantReadWriteLock(),
                read = new ReentrantReadWriteLock(), upgraded = new ReentrantReadWriteLock();
        hold("archiver", plain);
        start("checkout", plain::lock);
        hold("migrator", written.writeLock());
        start("browser", written.readLock()::lock);
        hold("first reader", read.readLock());
        hold("second reader", read.readLock());
        start("past reader", () -> {
            read.readLock().lock();
            read.readLock().unlock();
            Thread.sleep(Long.MAX_VALUE);
        });
        Thread.sleep(100);
        start("writer", read.writeLock()::lock);
        Thread.sleep(100);
        start("late reader", read.readLock()::lock);
        start("careless", abandoned::lock).join();
        start("heir", abandoned::lock);
        start("upgrader", () -> {
            upgraded.readLock().lock();
            upgraded.writeLock().lock();
        });
        start("initializer", () -> sink = Registry.size);
        start("doorman", () -> {
            synchronized (door) {
                meet();
                latch.lock();
            }
        });
        start("client", () -> {
            latch.lock();
            meet();
            sink = Registry.size;
        });
    }

    static void queued() throws Exception {
        ReentrantReadWriteLock lock = new ReentrantReadWriteLock();
        start("late", () -> {
            synchronized (door) {
                meet();
                while (!lock.hasQueuedThreads())
                    Thread.sleep(5);
                lock.readLock().lock();
            }
        });
        start("early", () -> {
            lock.readLock().lock();
            meet();
            synchronized (door) {
                sink++;
            }
        });
        start("writer", () -> {
            meet();
            lock.writeLock().lock();
        });
    }

    static long mix(long rounds, Object spare) {
        long hash = 1;
        for (long i = 0; i < rounds; i++)
            hash = (hash ^ hash >>> 7) * 0x9E3779B97F4A7C15L + i;
        kept = spare;
        return hash;
    }

    /** One lock is a constant of the code, one is contended, and one was given up before the loop. */
    static void spin(Draft draft, Spare spare, long rounds) {
        synchronized (spare) {
            sink++;
        }
        synchronized (table) {
            synchronized (draft) {
                sink = mix(rounds, spare);
            }
        }
    }

    static void running() throws Exception {
        Thread owner = start("owner", () -> {
            for (int i = 0; i < 30000; i++)
                spin(new Draft(), new Spare(), 20);
            isArmed = true;
            spin(new Draft(), new Spare(), Long.MAX_VALUE);
        });
        while (!isArmed)
            Thread.sleep(5);
        Thread.sleep(200);
        Thread waiter = start("waiter", () -> spin(new Draft(), new Spare(), 1));
        while (waiter.getState() != Thread.State.BLOCKED)
            Thread.sleep(5);
    }

    static void collecting() throws Exception {
        Object[] chain = null;
        for (int i = 0; i < 500000; i++)
            chain = new Object[] {chain};
        kept = chain;
        holders();
        start("collector", () -> {
            for (;;) {
                System.gc();
                Thread.sleep(2);
            }
        });
    }

    public static void main(String[] args) throws Exception {
        Hangs.class.getDeclaredMethod(args[0]).invoke(null);
        Thread.sleep(200);
        System.out.println("READY");
        System.in.read();
    }
}
