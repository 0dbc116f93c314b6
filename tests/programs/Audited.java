import java.util.concurrent.atomic.AtomicLong;

/**
 * Threads that come and go, call a small method from compiled loops, and check every result. They
 * also take null check faults and make garbage. Each byte of input gets a line with the counts.
 */
public class Audited {
    static final AtomicLong rounds = new AtomicLong(), mistakes = new AtomicLong();
    static volatile Object garbage;

    static long mix(int whole, long wide, double real, int[] box) {
        long sum = whole + wide + (long) real;
        return sum + box[0]; // mix
    }

    static void round(int length) {
        long sum = 0;
        double reals = 0;
        int[] box = {4};
        for (long i = 0; i < length; i++) {
            sum += mix((int) i, 2 * i, 3.0 * i, box);
            reals += 0.5;
        }
        try {
            mix(0, 0, 0, length % 50 == 0 ? null : box);
            if (length % 50 == 0) mistakes.incrementAndGet();
        } catch (NullPointerException expected) {
            garbage = new byte[1 << 20];
        }
        if (sum != 3L * length * (length - 1) + 4L * length || reals != length / 2.0) mistakes.incrementAndGet();
        rounds.incrementAndGet();
    }

    static void work() {
        try {
            for (int length = 100_000; ; length = 100_000 + (length + 1) % 1000) {
                round(length);
                if (length % 16 != 0) continue;
                Thread visitor = new Thread(() -> round(50));
                visitor.start();
                visitor.join();
                Thread.sleep(1);
            }
        } catch (InterruptedException never) {
            mistakes.incrementAndGet();
        }
    }

    public static void main(String[] args) throws Exception {
        Thread.setDefaultUncaughtExceptionHandler((thread, failure) -> mistakes.incrementAndGet());
        Thread worker = new Thread(Audited::work);
        worker.setDaemon(true);
        worker.start();
        while (rounds.get() < Integer.getInteger("rounds", 200)) Thread.sleep(10);
        System.out.println("READY to read");
        while (System.in.read() >= 0) {
            for (long before = rounds.get(); rounds.get() < before + 3; ) Thread.sleep(1);
            System.out.println("MISTAKES " + mistakes);
        }
    }
}
