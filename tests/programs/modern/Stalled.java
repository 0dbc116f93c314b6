import java.lang.reflect.Method;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;

/** Virtual threads in trouble. Usage: Stalled locks|hopping|crowd|deoptimized|nested */
public class Stalled {
    static class Savings {}

    static class Checking {
        synchronized void debit() {}
    }

    static class Inbox {}

    static class Desk {}

    static class Gate {}

    static int total;

    static Thread start(Thread.Builder builder, String name, Work work) throws Exception {
        return builder.name(name).start(() -> {
            try {
                work.run();
            } catch (Exception failure) {
                throw new AssertionError(failure);
            }
        });
    }

    interface Work {
        void run() throws Exception;
    }

    static void meet(CountDownLatch both) throws Exception {
        both.countDown();
        both.await();
    }

    static void locks() throws Exception {
        var savings = new Savings();
        var checking = new Checking();
        var pair = new CountDownLatch(2);
        start(Thread.ofVirtual(), "a", () -> {
            synchronized (savings) {
                meet(pair);
                checking.debit();
            }
        });
        start(Thread.ofVirtual(), "b", () -> {
            synchronized (checking) {
                meet(pair);
                synchronized (savings) {
                    total++;
                }
            }
        });
        start(Thread.ofVirtual(), "reader", () -> {
            Object inbox = new Inbox();
            synchronized (inbox) {
                synchronized (new Desk()) {
                    inbox.wait();
                }
            }
        });
        Object gate = new Gate();
        Lock lock = new ReentrantLock();
        var mixed = new CountDownLatch(2);
        start(Thread.ofPlatform(), "platform", () -> {
            lock.lock();
            meet(mixed);
            synchronized (gate) {
                total++;
            }
        });
        start(Thread.ofVirtual(), "keeper", () -> {
            synchronized (gate) {
                meet(mixed);
                lock.lock();
            }
        });
        Thread.sleep(500);
    }

    static final CountDownLatch HOPPERS = new CountDownLatch(8);

    static void serve(int depth) throws Exception {
        if (depth > 0)
            serve(depth - 1);
        // Those that yield could keep the others from ever starting.
        HOPPERS.countDown();
        HOPPERS.await();
        for (;;)
            Thread.yield();
    }

    static void hopping() throws Exception {
        for (int i = 0; i < 8; i++)
            start(Thread.ofVirtual(), "hopper", () -> serve(20));
        HOPPERS.await();
    }

    static void handle(String request, int attempt) {
        total += request.length();
        while (attempt < 0)
            LockSupport.park();
    }

    static void crowd() throws Exception {
        for (int i = 0; i < 20000; i++) {
            Thread worker = start(Thread.ofVirtual(), "worker", () -> handle("GET /", -1));
            while (worker.getState() != Thread.State.WAITING)
                Thread.yield();
        }
    }

    static void deoptimized() throws Exception {
        for (int i = 0; i < 200000; i++)
            handle("warm-up", i);
        Thread worker = start(Thread.ofVirtual(), "worker", () -> handle("GET /orders", -1));
        while (worker.getState() != Thread.State.WAITING)
            Thread.sleep(5);
        System.gc();
        System.gc();
    }

    /** Runs BODY as a continuation, which leaves most of its frames in the heap as it resumes. */
    static void continuation(String name, Work body) throws Exception {
        Class<?> type = Class.forName("jdk.internal.vm.Continuation");
        Class<?> scopeType = Class.forName("jdk.internal.vm.ContinuationScope");
        Object scope = scopeType.getConstructor(String.class).newInstance(name);
        Method pause = type.getMethod("yield", scopeType);
        Runnable task = () -> descend(name.length(), () -> {
            pause.invoke(null, scope);
            body.run();
        });
        Object continuation = type.getConstructor(scopeType, Runnable.class).newInstance(scope, task);
        type.getMethod("run").invoke(continuation);
        type.getMethod("run").invoke(continuation);
    }

    static void descend(int depth, Work work) {
        try {
            if (depth > 0)
                descend(depth - 1, work);
            else
                work.run();
        } catch (Exception failure) {
            throw new AssertionError(failure);
        }
    }

    static void nested() throws Exception {
        continuation("the outer one", () -> continuation("inner", () -> {
            System.out.println("READY to read");
            System.in.read();
        }));
    }

    public static void main(String[] args) throws Exception {
        Stalled.class.getDeclaredMethod(args[0]).invoke(null);
        System.out.println("READY");
        System.in.read();
    }
}
